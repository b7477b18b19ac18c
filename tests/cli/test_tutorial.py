import io
import re
import runpy
import shlex
import sys

from tests.helpers import ROOT, tiny_options


def test_the_tutorial_runs_as_written(tmp_path, cli, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page, printed = (ROOT / "docs" / "tutorial.md").read_text(), []
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        command, _, source = line.partition(" < ")
        program, *words = shlex.split(command)
        if program == "python":
            runpy.run_path(str(ROOT / words[0]))
            continue
        if source:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / source).read_bytes())))
        printed.append(cli(*words, *(tiny_options("compact", max_steps=200) if words[0] == "train" else []))[0])
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    printed.append(capsys.readouterr().out)

    assert "Split by subject" in printed[2]
    assert printed[3].startswith("new.npy: kick")
    assert [re.findall("wave|kick|squat", out) for out in printed[-3:]] == [["wave", "kick", "squat"]] * 3
