"""The `skepcaps` command: arguments and printing, nothing else."""

import argparse
import errno
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import skepcaps
from skepcaps.cli import check, evaluate, explain, export, predict, show, train
from skepcaps.cli.common import complain
from skepcaps.errors import UserError

_COMMANDS = (train, evaluate, predict, check, show, explain, export)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="skepcaps", description=skepcaps.__doc__)
    parser.add_argument("--version", action="version", version=skepcaps.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        subparser = commands.add_parser(
            command.__name__.rpartition(".")[2], help=command.__doc__, description=command.__doc__
        )
        command.add_arguments(subparser)
        subparser.set_defaults(command=command.run)
    return parser


def _fail(message: str, status: int = 2) -> int:
    complain(message)
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    # argparse would take the -y of `--up -y` for an option.
    while "--up" in words[:-1]:
        at = words.index("--up")
        words[at : at + 2] = [f"--up={words[at + 1]}"]
    logger = logging.getLogger("skepcaps")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    try:
        options = _parser().parse_args(words)
        status = options.command(options)
        sys.stdout.flush()
        return status or 0
    except UserError as error:
        return _fail(str(error))
    except KeyboardInterrupt as stop:
        return _fail(str(stop) or "interrupted", 128 + getattr(stop, "signal_number", signal.SIGINT))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        cure = (
            "; free some space, then run again (with --resume, if training)"
            if error.errno in (errno.ENOSPC, errno.EFBIG)
            else ""
        )
        return _fail(f"{error.filename or 'cannot write'}: {error.strerror or error}{cure}")
