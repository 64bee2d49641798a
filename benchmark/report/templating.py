"""The Jinja2 templates of the pages, and users' text made safe for them."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from benchmark.output.text import escape, printable

_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        # These go in braces, as a row's first bracket or star would belong to the \\ before it.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "→": r"$\rightarrow$",
        "±": r"$\pm$",
        "≈": r"$\approx$",
        "≥": r"$\geq$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "§": r"\S{}",
        "¶": r"\P{}",
        **{mark: f"$^{digit}$" for digit, mark in enumerate("¹²³⁴⁵⁶⁷⁸⁹", 1)},
        "\ufffd": "?",
    }
)


def escape_latex(text: object) -> str:
    """The text on one line, with LaTeX's special characters escaped."""
    plain = re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))
    # The names of corpora that were trained on together make one long word.
    plain = re.sub(r"\S{40,}", lambda word: word[0].replace("+", r"+\allowbreak{}"), plain)
    return plain.replace("\N{EN DASH}", "--")


def render(template: str, **values: Any) -> str:
    """A file of `templates/`, without the empty lines that its missing parts leave."""
    text = _environment().get_template(template).render(values)
    return re.sub("\n{3,}", "\n\n", text).strip("\n")


@cache
def _environment() -> Environment:
    # Jinja's usual comment mark, "{#", is common in LaTeX.
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        comment_start_string="{##",
    )
    environment.filters |= {"md": escape, "tex": escape_latex, "printable": printable}
    environment.filters["under"] = lambda text, heading: text and f"{heading}\n\n{text}"
    return environment
