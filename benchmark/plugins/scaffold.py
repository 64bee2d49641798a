"""Writes a small working parser for a user to build on."""

import keyword
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from string import Template

from benchmark.errors import BenchmarkError
from benchmark.tasks import get_task

#: The template for a task that has none of its own.
_TEMPLATE = Path(__file__).with_name("parser.py.template")


def write_plugin(name: str, task: str) -> str:
    """Write my_parser.py with the class MyParser for `my-parser`. Return what `--parser` takes."""
    given = Path(name)
    stem = given.name.removesuffix(".py")
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", stem)
    class_name = "".join(word[0].upper() + word[1:] for word in words)
    if not re.fullmatch(r"[A-Za-z][A-Za-z\d _-]{0,59}", stem) or keyword.iskeyword(class_name):
        raise BenchmarkError(
            f"{stem!r} cannot name a class. Begin with a letter, and use only letters, digits, "
            "- and _, as in my-parser."
        )
    path = given.with_name("_".join(words).lower() + ".py")
    if path.exists():
        raise BenchmarkError(f"{path} exists, and stays as it is. Choose another name.")
    task_template = get_task(task).template
    text = (task_template if task_template.is_file() else _TEMPLATE).read_text(encoding="utf-8")
    imported = re.findall(r"\w+", " ".join(re.findall(r"^from \S+ import (.*)", text, re.M)))
    # Under `python -m`, a file in the working folder would take the place of that module.
    if class_name in imported or path.stem in sys.stdlib_module_names or find_spec(path.stem):
        raise BenchmarkError(f"The name {stem} is taken by a module or class. Try my-{stem}.")
    source = Template(text).substitute(class_name=class_name, task=task)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(source)
    return f"{path}:{class_name}"
