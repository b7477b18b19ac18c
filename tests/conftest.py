import os
from itertools import product
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import skepcaps
from skepcaps.cli import main
from skepcaps.skeleton.synthetic_ntu import write_ntu
from tests.helpers import TINY, write_recordings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("long", deadline=None, max_examples=3000, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Makes a folder once for all test processes."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def once(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / name).exists():
                make(base / name)
        return base / name

    return once


@pytest.fixture(scope="session", autouse=True)
def _own_tfds_folder(shared):
    os.environ["TFDS_DATA_DIR"] = str(shared("tfds", Path.mkdir))


@pytest.fixture(scope="session")
def ntu_dir(shared):
    """Subjects 1 and 2 train under cs60, and 3 is tested. Action 55 takes two people."""
    names = [f"S001C00{c}P00{p}R001A{a:03}" for c, p, a in product((1, 2), (1, 2, 3), (1, 4, 5, 55))]
    return shared("ntu", lambda folder: write_ntu(folder, [(name, 30 + n) for n, name in enumerate(names)]))


@pytest.fixture(scope="session")
def recordings(shared):
    return shared("recordings", write_recordings)


@pytest.fixture(scope="session")
def ntu_run(shared, ntu_dir):
    def run(model):
        options = {"manual_dir": ntu_dir, "max_steps": 60, "batch_size": 8, "learning_rate": 5e-3, **TINY[model]}
        return shared(f"ntu-{model}", lambda out: skepcaps.train(model, "cs60", out=out, **options))

    return run


@pytest.fixture(scope="session")
def own_run(shared, recordings):
    """A compact model that has learned the 2D recordings."""
    options = {"data": recordings, "pattern": "{label}/p{subject}_*", "max_steps": 200, **TINY["compact"]}
    return shared("own", lambda out: skepcaps.train(out=out, **options))


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert returned == status, err
        return out, err

    return run
