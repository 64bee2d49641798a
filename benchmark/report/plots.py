"""Plots as SVG. Each carries a digest of its data, so a stale one is found without drawing."""

import io
import re
import textwrap
import warnings
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from benchmark.files import digest_json
from benchmark.output.text import printable

KINDS = ("pdf", "svg", "png")
_STYLE = {
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "discourse-bench",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],  # an SVG lists them for every text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#7b3294", "#555555", "#8c510a", "#a6b800"),
)
#: Built-in systems that share tables take the colours in turn.
_FAMILIES = [
    names.split()
    for names in (
        "one-pass structured deep-sequential multiple-choice self-aware maxent-mst ilp previous",
        "untangle feed-forward linear",
        "discodisco tmvm discut segformers discrel",
    )
]
_LEGEND_COLUMNS = 36
_MARKERS = "os^DvPX<>*"
_TIME_TICKS = {0.1: "0.1 s", 1: "1 s", 10: "10 s", 60: "1 min", 600: "10 min", 3600: "1 h"}
_TIME_TICKS |= {36_000: "10 h", 360_000: "100 h"}


@dataclass(frozen=True)
class Plot:
    """A plot that `draw(axes, **data)` draws. `data` must be JSON."""

    MARK: ClassVar[str] = "discourse-bench plot"

    name: str
    title: str
    draw: Callable[..., None]
    data: dict[str, Any]

    @property
    def stamp(self) -> str:
        """The text that marks an SVG as drawn from this title and data."""
        return f"{self.MARK} {digest_json([self.title, _rounded(self.data)])[:16]}"

    def svg(self) -> str:
        """The plot as SVG. With one version of matplotlib, equal data give equal text."""
        return self.picture("svg").decode()

    def picture(self, kind: str) -> bytes:
        """The content of a file of one of the KINDS."""
        import matplotlib.style
        from matplotlib.figure import Figure

        content = io.BytesIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # missing glyphs: the reader's fonts draw the text
            figure = Figure(figsize=(7.5, 3.4), layout="constrained")
            axes = figure.subplots()
            axes.set_title(printable(self.title), loc="left", fontweight="bold")
            self.draw(axes, **_rounded(self.data))
            undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind, {})
            metadata = {"Creator": f"{self.stamp}, {drawing_stamp()}", **undated}
            figure.savefig(content, format=kind, dpi=200, metadata=metadata)
        return content.getvalue()


@cache
def drawing_stamp() -> str:
    """The text that marks an SVG as drawn by the present source of this module."""
    return f"drawing {digest_json(Path(__file__).read_text('utf-8'))[:8]}"


def intervals(axes: Any, names: list[str], panels: dict[str, dict[str, list[float]]]) -> None:
    """Draw a panel for each setting, with each parser's [score, low, high], on one scale."""
    figure, styles = axes.figure, _styles(names)
    figure.suptitle(axes.get_title(loc="left"), x=0.01, ha="left", fontweight="bold")
    axes.remove()
    figure.set_figheight(1 + 0.24 * len(names))
    ends = [
        (min(low for _, low, _ in points.values()), max(high for *_, high in points.values()))
        for points in panels.values()
    ]
    reach = max(high - low for low, high in ends) / 2 + 1
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for panel, (title, points), (start, end) in zip(grid, panels.items(), ends, strict=True):
        for name, (score, low, high) in points.items():
            panel.hlines(names.index(name), low, high, color=styles[name]["color"])
            panel.plot(score, names.index(name), "o", color=styles[name]["color"], markersize=4)
        panel.set_title(textwrap.fill(printable(title), 80 // len(panels)), fontsize="medium")
        panel.set_xlim((start + end) / 2 - reach, (start + end) / 2 + reach)
        panel.grid()
    labels = [textwrap.shorten(printable(name), _LEGEND_COLUMNS, placeholder="…") for name in names]
    grid[0].set_yticks(range(len(names)), labels)
    grid[0].set_ylim(len(names) - 0.5, -0.5)


def lines(
    axes: Any, buckets: list[str], series: dict[str, list[Any]], axis: str, measure: str
) -> None:
    """Draw a line for each parser."""
    styles = _styles(series)
    marks = [axes.plot(values, linewidth=1.2, **styles[name])[0] for name, values in series.items()]
    axes.set_xticks(range(len(buckets)), buckets)
    axes.set(xlabel=axis, ylabel=measure)
    axes.grid(axis="y")
    _legend(axes, marks, series)


def dots(
    axes: Any, buckets: list[str], series: dict[str, list[Any]], axis: str, measure: str
) -> None:
    """Draw a band for each bucket, with a dot for each parser."""
    axes.figure.set_figheight(max(2.8, 1 + 0.3 * len(buckets)))
    styles, marks = _styles(series), []
    for index, (name, values) in enumerate(series.items()):
        offset = 0.55 * ((index + 0.5) / len(series) - 0.5)
        places = [place + offset for place in range(len(buckets))]
        marks += axes.plot(values, places, linestyle="", **styles[name])
    for place in range(0, len(buckets), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f4f4f4", zorder=0)
    axes.set_yticks(range(len(buckets)), list(map(printable, buckets)))
    axes.set(xlabel=measure, ylabel=axis, xlim=(-2, 102), ylim=(len(buckets) - 0.5, -0.5))
    axes.grid(axis="x")
    _legend(axes, marks, series)


def matrix(axes: Any, rows: list[str], columns: list[str], shares: list[list[float]]) -> None:
    """Draw a heat map of percentages."""
    axes.figure.set_figheight(2 + 0.27 * len(rows))
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100)
    for y, line in enumerate(shares):
        for x, share in enumerate(line):
            if share >= 5:
                colour = "white" if share > 55 else "black"
                axes.text(x + 0.5, y + 0.5, f"{share:.0f}", ha="center", va="center", c=colour)
    slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks([x + 0.5 for x in range(len(columns))], [*map(printable, columns)], **slanted)
    axes.set_yticks([y + 0.5 for y in range(len(rows))], list(map(printable, rows)))
    axes.set(xlabel="Predicted", ylabel="Gold", ylim=(len(rows), 0))


def costs(axes: Any, points: dict[str, list[float]], y_label: str, x_label: str) -> None:
    """Draw each parser's score against its time, from its [seconds, score, low, high]."""
    axes.figure.set_figheight(3)
    styles, marks = _styles(points), []
    for name, (seconds, score, low, high) in points.items():
        axes.vlines(seconds, low, high, color=styles[name]["color"], linewidth=1, alpha=0.6)
        marks += axes.plot(seconds, score, linestyle="", **styles[name] | {"markersize": 7})
    times = [point[0] for point in points.values()]
    axes.set_xscale("log")
    axes.set_xticks(list(_TIME_TICKS), list(_TIME_TICKS.values()))
    axes.minorticks_off()
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(min(times) / 4, max(times) * 4))
    axes.grid()
    _legend(axes, marks, points)


def system_colour(name: str) -> str:
    """A system's colour, the same in every plot and page. A variant has its system's colour."""
    system = re.split(r"[\s,]", name)[0]
    known = next((names.index(system) for names in _FAMILIES if system in names), None)
    return _COLOURS[(_number(system) if known is None else known) % len(_COLOURS)]


def _styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Each name's colour and marker. Markers differ too, so colour is never the only sign."""
    styles: dict[str, dict[str, Any]] = {}
    free: list[str] = []
    for name in sorted(names):
        free = free or list(_MARKERS)
        start = _number(name) % len(_MARKERS)
        free.remove(
            marker := next(symbol for symbol in _MARKERS[start:] + _MARKERS if symbol in free)
        )
        styles[name] = {"color": system_colour(name), "marker": marker, "markersize": 4}
    return styles


def _number(name: str) -> int:
    return zlib.crc32(name.encode("utf-8", "replace"))


def _legend(axes: Any, marks: list[Any], names: Iterable[str]) -> None:
    # matplotlib hides a label that begins with an underscore.
    labels = [
        ("\N{ZERO WIDTH SPACE}" if name.startswith("_") else "") + printable(name) for name in names
    ]
    # A variant's name lists its settings, and in one line would push the axes off the page.
    labels = [textwrap.fill(label, _LEGEND_COLUMNS, break_on_hyphens=False) for label in labels]
    inches = 0.8 + sum(0.21 + 0.16 * label.count("\n") for label in labels)
    axes.figure.set_figheight(max(axes.figure.get_figheight(), inches))
    axes.legend(marks, labels, loc="upper left", bbox_to_anchor=(1.01, 1))


def _rounded(value: Any) -> Any:
    """Round every float, since its last bits differ by machine and must not change the stamp."""
    if isinstance(value, dict):
        return {key: _rounded(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 2) if isinstance(value, float) else value
