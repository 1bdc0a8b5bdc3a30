import sys

from tree2str.cli.main import main

sys.exit(main())
