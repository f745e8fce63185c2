"""Has make assemble the package, for Hatchling to put in a wheel. pyproject.toml names this file."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A make that started this one has jobs that cannot be shared through pip.
        environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
        folder = environment.get("NNCC_BUILD", "build")
        jobs, headers = len(os.sched_getaffinity(0)), sysconfig.get_path("include")
        words = [f"-j{jobs}", f"BUILD={folder}", f"PYTHON_INCLUDE={headers}"]
        subprocess.run(
            ["make", *words, "python-package"], cwd=self.root, env=environment, check=True
        )

        platform = sysconfig.get_platform().replace("-", "_")
        build_data["tag"] = f"cp311-abi3-{platform}"
        build_data["pure_python"] = False
        build_data["force_include"] = {str(Path(self.root, folder, "package/nncc")): "nncc"}
