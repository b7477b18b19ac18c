"""Runs a command, and sends itself a signal at the nth call of a function: `module function n signal ...`."""

import importlib
import itertools
import os
import signal
import sys

from skepcaps.cli import main

module_name, path, nth, signal_name, *arguments = sys.argv[1:]
*owners, name = path.split(".")
owner = importlib.import_module(module_name)
for part in owners:
    owner = getattr(owner, part)
original, calls = getattr(owner, name), itertools.count(1)


def signalling(*args, **kwargs):
    result = original(*args, **kwargs)
    if next(calls) == int(nth):
        os.kill(os.getpid(), getattr(signal, signal_name))
    return result


setattr(owner, name, signalling)
sys.exit(main(arguments))
