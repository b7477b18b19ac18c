"""The same as `skepcaps evaluate`."""

import sys

from skepcaps.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
