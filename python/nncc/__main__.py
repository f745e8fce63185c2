"""The command `nncc`, also as `python -m nncc`. It adds `compare` to those of nncc itself."""

import sys

from nncc import command


def main() -> int:
    if sys.argv[1:2] != ["compare"]:
        command.replace_process(sys.argv[1:])
    try:
        from nncc import compare
    except ModuleNotFoundError as error:
        sys.exit(f"nncc: error: compare needs {error.name}: pip install 'nncc-compiler[compare]'")
    return compare.main(sys.argv[2:])


if __name__ == "__main__":
    sys.exit(main())
