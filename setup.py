"""Puts the published records into the package. All else is in pyproject.toml."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["benchmark*", "parsers*"]), "benchmark.published"],
    package_dir={"benchmark.published": "leaderboard"},
)
