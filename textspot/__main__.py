import sys

from textspot.cli import main

sys.exit(main())
