"""Puts the published records and the commit into the package. All else is in pyproject.toml."""

import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


def git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], text=True).strip()


class BuildWithCommit(build_py):
    """Records name the commit that repeats them, and an installed copy has no .git."""

    def run(self) -> None:
        # An earlier build would bring back withdrawn records and removed modules.
        if Path(self.build_lib).resolve() != Path.cwd().resolve():
            for package in ("benchmark", "parsers"):
                shutil.rmtree(Path(self.build_lib, package), ignore_errors=True)
        super().run()
        if Path(".git").exists() and not self.editable_mode:
            with suppress(OSError, subprocess.CalledProcessError):
                changes = git("status", "--porcelain", "--", "benchmark", "parsers")
                stamp = {"commit": git("rev-parse", "HEAD"), "is_edited": bool(changes)}
                Path(self.build_lib, "benchmark/commit.json").write_text(json.dumps(stamp))


setup(
    packages=[*find_packages(include=["benchmark*", "parsers*"]), "benchmark.published"],
    package_dir={"benchmark.published": "leaderboard"},
    cmdclass={"build_py": BuildWithCommit},
)
