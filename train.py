"""The same as `skepcaps train`."""

import sys

from skepcaps.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
