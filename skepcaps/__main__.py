import sys

from skepcaps.cli import main

sys.exit(main())
