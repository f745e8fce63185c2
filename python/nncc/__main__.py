"""`python -m nncc compare`, and every command of nncc's own."""

import sys

from nncc import command

if sys.argv[1:2] != ["compare"]:
    command.main()
try:
    from nncc.compare import main
except ModuleNotFoundError as error:
    sys.exit(f"nncc: error: compare needs {error.name}: pip install 'nncc-compiler[compare]'")
sys.exit(main(sys.argv[2:]))
