"""Files in folders and in zip archives, alike. Archives are never unpacked."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from skepcaps.errors import UserError

MAX_FILE_BYTES = 2 << 30
MAX_COMPRESSION_RATIO = 200
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError)


class NotSkeletons(UserError):
    """A file of another kind, such as notes, which does no harm in a folder of recordings."""


class RawFile(NamedTuple):
    """Attributes:
    name: the path below the folder or archive that was listed.
    member: the name within the archive `path`, if it is one.
    stamp: changes when the content does.
    """

    name: str
    path: str
    member: str
    size: int
    stamp: int

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else self.path

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise UserError(f"{self.size:,} bytes is past the limit of {MAX_FILE_BYTES:,}; cut the recording")
        if not self.size:
            raise UserError("line 1: the file is empty")
        try:
            if self.member:
                return read_member(_archive(self.path, Path(self.path).stat().st_mtime_ns), self.member)
            return Path(self.path).read_bytes()
        except OSError as error:
            raise UserError(f"cannot be read: {error.strerror}") from None

    def text(self) -> str:
        try:
            return self.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise UserError(f"line {line}: not UTF-8 text; save the file as UTF-8") from None

    def json(self) -> Any:
        content = self.read()
        try:
            return json.loads(content)
        except json.JSONDecodeError as error:
            raise UserError(f"line {error.lineno}: truncated or not JSON ({error.msg})") from None
        except (ValueError, RecursionError):
            raise UserError("not JSON text, or nested too deeply") from None


def open_archive(file: Any) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except _ZIP_ERRORS:
        raise UserError("truncated or not a zip archive; fetch it again or remove it") from None


@lru_cache(maxsize=4)
def _archive(path: str, modified: int) -> zipfile.ZipFile:
    return open_archive(path)


def read_member(archive: zipfile.ZipFile, member: str) -> bytes:
    entry = archive.getinfo(member)
    # Only these two methods stop decompressing at the size asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError("packed by a method other than deflate; unpack the archive first")
    if entry.file_size > min(MAX_FILE_BYTES, max(1 << 24, MAX_COMPRESSION_RATIO * entry.compress_size)):
        raise UserError(f"would unpack to {entry.file_size:,} bytes, which is past the limit")
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size)
    except _ZIP_ERRORS as error:
        raise UserError(f"damaged in its archive ({error})") from None


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def plain_file(path: Path, name: str | None = None) -> RawFile:
    if not path.is_file():
        raise UserError(f"{path}: no such file or folder")
    status = path.stat()
    return RawFile(name or path.name, str(path), "", status.st_size, status.st_mtime_ns)


def archive_files(path: Path) -> Iterator[RawFile]:
    try:
        entries = open_archive(path).infolist()
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    for entry in entries:
        name = PurePosixPath(entry.filename.replace("\\", "/"))
        if name.is_absolute() or ".." in name.parts:
            raise UserError(f"{path}: the entry {entry.filename!r} points outside the archive")
        if name.parts and not entry.is_dir() and not any(map(_is_hidden, name.parts)):
            yield RawFile(str(name), str(path), entry.filename, entry.file_size, entry.CRC)


def list_files(root: Path, open_archives: bool = False) -> Iterator[RawFile]:
    """The files of a folder at any depth, or of an archive, or one file. Hidden files are left out."""
    if not root.is_dir():
        file = plain_file(root)
        yield from archive_files(root) if root.suffix.lower() == ".zip" else [file]
        return

    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: cannot be read: {error.strerror}")

    visited = {root.resolve()}
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        # Links may lead in a circle.
        targets = {Path(folder, name).resolve(): name for name in sorted(folders) if not _is_hidden(name)}
        folders[:] = [name for target, name in targets.items() if target not in visited]
        visited.update(targets)
        for path in (Path(folder, name) for name in sorted(names) if not _is_hidden(name)):
            if open_archives and path.suffix.lower() == ".zip":
                yield from archive_files(path)
            else:
                yield plain_file(path, path.relative_to(root).as_posix())


def fingerprint(files: Iterable[RawFile], *settings: object) -> str:
    listing = sorted(f"{file.name} {file.size} {file.stamp}" for file in files)
    return hashlib.sha256(json.dumps([listing, [repr(setting) for setting in settings]]).encode()).hexdigest()[:24]
