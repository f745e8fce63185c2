"""The nncc command that comes with the package."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from nncc._native import CompileError

_PREFIX = Path(__file__).resolve().parent
COMMAND = _PREFIX / "bin" / "nncc"
OWN_MODULES = _PREFIX / "share" / "nncc" / "specs"


def run(*words: str) -> str:
    """Gives what it prints. Its warnings go to standard error."""
    done = subprocess.run(
        [COMMAND, *words], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    errors = os.fsdecode(done.stderr)
    if done.returncode:
        raise CompileError(errors.rstrip() or f"nncc was killed by signal {-done.returncode}")
    sys.stderr.write(errors)
    return done.stdout.decode(errors="replace")


def replace_process(words: list[str]) -> NoReturn:
    """Becomes the command."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and nncc would too.
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMMAND, [str(COMMAND), *words])
