"""A dialogue with its arcs, as SVG or PNG."""

import io
import itertools
import logging
import textwrap
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark.data.threads import by_dependent, thread_numbers
from benchmark.data.types import Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.output.labels import link_label, unit_label

MAX_PNG_UNITS = 500
#: Lengths are in points.
_LINE, _GAP, _ARCS, _LABELS, _TEXT = 13, 6, 90, 175, 420
_LINE_CHARACTERS, _MAX_LINES, _LABEL_CHARACTERS = 76, 8, 34
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "arcs", "text.parse_math": False, "font.size": 9}
#: A link's colour and dashes show whether the other side has the same link.
_SAME, _RELABELLED, _ONLY_HERE = ("#00795a", "-"), ("#a86400", ":"), ("#c62f2f", "--")
#: Threads take these colours in turn.
THREAD_COLOURS = (
    *("#0b5cad", "#c25400", "#00795a", "#b03a8c"),
    *("#7a6a00", "#5e3c99", "#0a8a9e", "#a3283a"),
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Drawing:
    """Units with `links` on their left, and any `predicted` ones on their right."""

    title: str
    units: Sequence[Unit]
    links: Sequence[Link]
    predicted: Sequence[Link] | None = None
    #: The units to draw. A link to any other is named, but has no arc.
    part: slice | None = None
    #: How many of the first units have no annotation.
    context: int = 0
    #: What the two sides are called.
    names: tuple[str, str] = ("Gold", "Predicted")

    @property
    def indices(self) -> range:
        return range(len(self.units))[self.part or slice(None)]


def render_svg(drawing: Drawing) -> str:
    """The drawing as SVG. Its text stays text, which the reader's own fonts draw."""
    return _render(drawing, "svg").decode("utf-8")


def render_png(drawing: Drawing) -> bytes:
    """The drawing as PNG, in the fonts that matplotlib has."""
    if len(drawing.indices) > MAX_PNG_UNITS:
        raise BenchmarkError(
            f"{len(drawing.indices):,} units is over the limit of {MAX_PNG_UNITS} for a PNG. "
            f"Draw a part, as with --units 0:{MAX_PNG_UNITS}, or choose SVG or HTML."
        )
    return _render(drawing, "png")


def _render(drawing: Drawing, kind: str) -> bytes:
    import matplotlib.style

    content = io.BytesIO()
    with (
        matplotlib.style.context(["default", _STYLE]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        metadata = {"Date": None} if kind == "svg" else None
        _figure(drawing).savefig(content, format=kind, dpi=110, metadata=metadata)
    if kind == "png" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("The PNG's font lacks some characters. SVG and HTML use your browser's fonts.")
    return content.getvalue()


def _figure(drawing: Drawing) -> Any:
    from matplotlib.figure import Figure

    sides = [drawing.links] if drawing.predicted is None else [drawing.links, drawing.predicted]
    incoming = [by_dependent(links) for links in sides]
    texts = {index: _wrapped(unit_label(index, drawing.units[index])) for index in drawing.indices}
    heights = [
        _GAP + _LINE * max(len(lines), *(len(side.get(index, ())) for side in incoming))
        for index, lines in texts.items()
    ]
    *starts, height = itertools.accumulate(heights, initial=4 * _LINE)
    tops, margin = dict(zip(texts, starts, strict=True)), _ARCS + _LABELS
    width = _TEXT + len(sides) * margin + _GAP
    figure = Figure(figsize=(width / 72, (height + _GAP) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height + _GAP, 0))
    axes.set_axis_off()
    axes.text(margin, 1.3 * _LINE, drawing.title, fontweight="bold")
    for index, lines in texts.items():
        for number, line in enumerate(lines):
            axes.text(margin, tops[index] + number * _LINE, line, va="center")
    rules = [top - (_LINE + _GAP) / 2 for top in starts]
    axes.hlines(rules, _ARCS, width - _ARCS * (len(sides) - 1), color="#e4e4e4", linewidth=0.6)
    colours = [_thread_colours(len(drawing.units), links) for links in sides]
    for side_colours, x in zip(colours, (margin - 5, margin + _TEXT), strict=False):
        bars = [side_colours[index] for index in tops]
        axes.vlines([x] * len(tops), rules, np.add(rules, heights), colors=bars, linewidth=3)
    if len(sides) == 1:
        _draw_side(axes, incoming[0], colours[0], tops, _ARCS, -1)
        return figure
    key = "solid: in both; dotted: another relation; dashed: on this side only"
    axes.text(margin, 2.6 * _LINE, key, color="#5b6570")
    for title, side_links, other, x, outward in (
        (drawing.names[0], incoming[0], incoming[1], _ARCS, -1),
        (drawing.names[1], incoming[1], incoming[0], width - _ARCS, 1),
    ):
        axes.text(x, 2.6 * _LINE, title, fontweight="bold", ha="left" if outward < 0 else "right")
        _draw_side(axes, side_links, other, tops, x, outward)
    return figure


_Incoming = dict[int, list[Link]]


def _thread_colours(unit_count: int, links: Sequence[Link]) -> list[str]:
    return [THREAD_COLOURS[n % len(THREAD_COLOURS)] for n in thread_numbers(unit_count, links)]


def _draw_side(
    axes: Any,
    side_links: _Incoming,
    other: _Incoming | list[str],
    tops: dict[int, int],
    x: int,
    outward: int,
) -> None:
    """Draw one side's arcs. `other` is the side to compare with, or each unit's colour."""
    from matplotlib.patches import PathPatch, Polygon
    from matplotlib.path import Path

    for dependent, top in tops.items():
        for number, link in enumerate(side_links.get(dependent, ())):
            if isinstance(other, list):
                colour, dashes = other[dependent], "-"
            else:
                colour, dashes = _verdict(link, other.get(dependent, []))
            y, label = top + number * _LINE, f"{link.head}: {link_label(link)}"
            if len(label) > _LABEL_CHARACTERS:
                label = f"{label[: _LABEL_CHARACTERS - 7]}…{label[-6:]}"
            side = "left" if outward < 0 else "right"
            axes.text(x - 3 * outward, y, label, color=colour, fontsize=8, va="center", ha=side)
            if link.head not in tops:
                continue
            distance, start = abs(link.head - dependent), tops[link.head] + 4
            reach, tail = x + outward * 1.25 * _ARCS * distance / (distance + 3), x + outward * 5
            points = [(x, start), (reach, start), (reach, y), (tail, y)]
            curve = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
            tip = [(x, y), (tail, y - 2.5), (tail, y + 2.5)]
            axes.add_artist(PathPatch(curve, fill=False, color=colour, ls=dashes, clip_on=False))
            axes.add_artist(Polygon(tip, color=colour, linewidth=0, clip_on=False))


def _verdict(link: Link, others: list[Link]) -> tuple[str, str]:
    if link in others:
        return _SAME
    return _RELABELLED if any(other.head == link.head for other in others) else _ONLY_HERE


def _wrapped(text: str) -> list[str]:
    text = text[: 2 * _LINE_CHARACTERS * _MAX_LINES]
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    width = int(_LINE_CHARACTERS / (1 + wide / len(text)))
    return textwrap.wrap(text, width, max_lines=_MAX_LINES, placeholder=" …")
