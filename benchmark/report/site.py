"""The pages and plots that follow from a folder's records."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from benchmark.files import write_atomically
from benchmark.harness.records import Record
from benchmark.harness.store import safe_name
from benchmark.report.breakdowns import Place, cost_plot, picture, render_breakdowns
from benchmark.report.loading import load_records
from benchmark.report.page import render_page
from benchmark.report.plots import Plot
from benchmark.report.rows import Row, group_title
from benchmark.report.text import escape, paragraphs

RUN_PAGE, FRONT_PAGE, BREAKDOWNS = "LEADERBOARD.md", "README.md", "breakdowns"
INTRODUCTION = (
    "`discourse-bench publish` writes this page from the files in [records/](records), and "
    "`discourse-bench verify FOLDER` checks it: it scores every prediction there again, against "
    "the pinned gold data."
)
_MARK = "<!-- Written by discourse-bench publish. -->"
_BREAKDOWNS_INTRODUCTION = (
    f"Back to the [leaderboard](../../{FRONT_PAGE}). Scores are in percent, from counts summed "
    "over seeds. They have no intervals, so read them beside the size of their bucket."
)

#: Each file's content, by its path inside the folder.
Site = dict[str, str | Plot]


def write_run_page(folder: Path) -> list[Record]:
    """Rewrite an output folder's page, and return the records that it shows."""
    with FileLock(folder / "locks" / "page.lock"):
        records = load_records([folder])
        write_atomically(folder / RUN_PAGE, render_page(records))
    return records


def published_site(records: Sequence[Record]) -> Site:
    """The front page, and a page of breakdowns with its plots for each table."""
    site: Site = {}

    def add_breakdowns(rows: list[Row]) -> str:
        first = rows[0].first
        name = safe_name(f"{first.task}--{first.profile.name}--{first.train}--{first.test}")
        folder = f"{BREAKDOWNS}/{name}"
        while f"{folder}/{FRONT_PAGE}" in site:  # the profile or the data was edited in between
            folder += "_"
        content = render_breakdowns(rows, _placing(site, folder, ""), level=2)
        if not content:
            return ""
        title = f"# Breakdowns: {escape(group_title(first))}"
        page = paragraphs(title, _BREAKDOWNS_INTRODUCTION, content, _MARK)
        site[f"{folder}/{FRONT_PAGE}"] = page + "\n"
        link = f"[Breakdowns of this table, with plots]({quote(folder)}/{FRONT_PAGE})"
        return paragraphs(link, picture(cost_plot(rows), _placing(site, folder, f"{folder}/")))

    site[FRONT_PAGE] = render_page(records, INTRODUCTION, add_breakdowns)
    return site


def has_front_page(folder: Path) -> bool:
    """Whether the folder's README is a leaderboard, rather than somebody's own text."""
    text = _text(folder / FRONT_PAGE)
    return (
        text.startswith("# Leaderboard\n") or "`discourse-bench publish` writes this page" in text
    )


def outdated_files(folder: Path, site: Site) -> list[str]:
    """Those of the site that are missing from the folder, or differ there."""

    def is_current(name: str, content: str | Plot) -> bool:
        text = _text(folder / name)
        if isinstance(content, Plot):
            return content.stamp in text and text.rstrip().endswith("</svg>")
        return text == content

    return [name for name, content in site.items() if not is_current(name, content)]


def leftover_files(folder: Path, site: Site) -> list[str]:
    """Pages and plots of ours that belong to no table any more. A user's own files stay."""
    paths = {path.relative_to(folder).as_posix(): path for path in folder.glob(f"{BREAKDOWNS}/*/*")}
    return sorted(
        name
        for name, path in paths.items()
        if name not in site and any(mark in _text(path) for mark in (_MARK, Plot.MARK))
    )


def write_site(folder: Path, site: Site) -> None:
    """Only what has changed, so that another matplotlib does not redraw every plot."""
    for name in outdated_files(folder, site):
        content = site[name]
        write_atomically(folder / name, content.svg() if isinstance(content, Plot) else content)
    for name in leftover_files(folder, site):
        remove_with_empty_folders(folder / name, folder)


def remove_with_empty_folders(path: Path, top: Path) -> None:
    """Delete a file, and the folders below `top` that this leaves empty."""
    path.unlink(missing_ok=True)
    for folder in path.parents:
        if folder == top or not folder.is_dir() or any(folder.iterdir()):
            return
        folder.rmdir()


def _placing(site: Site, folder: str, prefix: str) -> Place:
    def place(plot: Plot) -> str:
        site[f"{folder}/{plot.name}.svg"] = plot
        return quote(f"{prefix}{plot.name}.svg")

    return place


def _text(path: Path) -> str:
    """With any line endings, as git may have changed them."""
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
