"""The pages and plots that follow from a folder's records."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from benchmark.data.reading import read_text
from benchmark.files import write_atomically
from benchmark.output.text import escape, paragraphs
from benchmark.report.curves import PLOT_PREFIX
from benchmark.report.front import front_of
from benchmark.report.markdown.breakdowns import Place, picture, render_breakdowns
from benchmark.report.markdown.page import render_details, render_overviews, render_page
from benchmark.report.overview import Overview, overviews
from benchmark.report.plots import Plot, drawing_stamp
from benchmark.report.site.edited_pages import has_digest, is_intact, keep_aside, sealed
from benchmark.report.templating import render
from benchmark.results.loading import load_records
from benchmark.results.output_folder import LAYOUT_MARK, RUN_PAGE, check_output_folder, is_run_page
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rows import Row, group_title
from benchmark.results.store import safe_name, short_name
from benchmark.tasks import Task, get_task, registered_tasks

FRONT_PAGE, REPRODUCTION, BREAKDOWNS = "README.md", "reproduction.md", "breakdowns"
#: A user's own text, which opens the front page.
INTRO = "INTRO.md"
INTRODUCTION = (
    "`discourse-bench publish` writes this page from the files in [records/](records), and "
    "`discourse-bench verify FOLDER` checks it: it scores every prediction there again, against "
    "the pinned gold data."
)
_MARK = "<!-- Written by discourse-bench publish. -->"
_BREAKDOWNS_INTRODUCTION = (
    "Back to the [leaderboard](../../{page}). Scores are in percent, from counts summed "
    "over seeds or folds. They have no intervals, so read them beside the size of their bucket."
)

#: Each file's content, by its path inside the folder.
Site = dict[str, str | Plot]


def write_run_page(folder: Path) -> list[Record]:
    """Rewrite an output folder's page, and return the records that it shows."""
    check_output_folder(folder)
    with FileLock(folder / "locks" / "page.lock"):
        records = load_records([folder])
        # Every run rewrites this page, and so an older one without a digest is not kept.
        _keep_if_edited(folder / RUN_PAGE, keeps_unsealed=False)
        write_atomically(folder / RUN_PAGE, run_page(records))
    return records


def run_page(records: Sequence[Record]) -> str:
    """The page of an output folder."""
    return sealed(render_page(records))


def published_site(records: Sequence[Record], folder: Path) -> Site:
    """The front page, the pages of details that it links to, and each table's breakdowns."""
    builder = _SiteBuilder(records)
    intro = read_text(folder / INTRO).strip() if (folder / INTRO).is_file() else ""
    builder.add_front_page(intro, builder.add_detail_pages(), builder.add_reproduction())
    return {
        name: sealed(content) if isinstance(content, str) else content
        for name, content in builder.site.items()
    }


class _SiteBuilder:
    """Collects the pages and plots of a published leaderboard."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.site: Site = {}
        self._records, self._groups = records, ranked_groups(records)
        self._overviews = overviews(self._groups)
        self._place = _placing(self.site, f"{BREAKDOWNS}/summary", f"{BREAKDOWNS}/summary/")
        self._cross_validated = {record.task for record in records if record.profile.folds}

    def add_detail_pages(self) -> dict[str, str]:
        """Add a page for each task or suite that has records. Return each page's subject."""
        subjects = {}
        for name, task in _detail_pages().items():
            records = [
                record for record in self._records if _page_of(get_task(record.task)) == name
            ]
            if records:
                subjects[name] = task.suite.upper() or task.title
                tables = [overview for overview in self._overviews if _page_with(overview) == name]
                opening = render_overviews(tables, with_findings=False)
                groups = [rows for rows in self._groups if _page_of(rows[0].task) == name]
                details = render_details(records, groups, self._add_breakdowns, self._place)
                title = f"{subjects[name]} leaderboard"
                self._add_page(name, title, task.introduction, opening, details)
        return subjects

    def add_reproduction(self) -> str:
        """Add the page that sets our runs beside a paper's. Return its name, or "" for none."""
        tables = [
            overview
            for overview in self._overviews
            if overview.summary and overview.summary.has_paper_figures
        ]
        if not tables:
            return ""
        self._add_page(REPRODUCTION, "Our runs beside the published ones", render_overviews(tables))
        return REPRODUCTION

    def add_front_page(self, intro: str, subjects: dict[str, str], reproduction: str) -> None:
        """Add the front page, which links to the pages that were added before."""
        front, linked = front_of(self._overviews), set()
        if front:
            linked = {_page_with(overview) for overview, _ in front.others}
            linked.discard(_page_with(front.lead))
        page = render(
            "front.md",
            intro="\n".join(intro.splitlines()),
            front=front,
            plot=picture(front.plot, self._place) if front else "",
            pages=subjects,
            linked=linked,
            reproduction=reproduction,
            address=_address,
            introduction=INTRODUCTION,
            layout=LAYOUT_MARK,
        )
        self.site[FRONT_PAGE] = page + "\n"

    def _add_page(self, name: str, title: str, *parts: str) -> None:
        back = f"Back to the [front page]({FRONT_PAGE})."
        self.site[name] = paragraphs(f"# {title}", back, *parts, LAYOUT_MARK, _MARK) + "\n"

    def _add_breakdowns(self, rows: list[Row]) -> str:
        """Add the page of a table's breakdowns, and return the link to it."""
        first, task = rows[0].first, rows[0].task
        parts = (first.task, first.profile.label, short_name(first.train), first.test)
        address = f"{BREAKDOWNS}/{safe_name('--'.join(parts))}"
        while f"{address}/{FRONT_PAGE}" in self.site:  # the profile or the data was edited since
            address += "_"
        # Plots are large. A suite has too many tables for them, and folds say more than a split.
        is_minor = task.suite or (first.task in self._cross_validated and not first.profile.folds)
        place = (lambda plot: None) if is_minor else _placing(self.site, address, "")
        if not (content := render_breakdowns(rows, place, level=2)):
            return ""
        title = f"# Breakdowns: {escape(group_title(first))}"
        introduction = _BREAKDOWNS_INTRODUCTION.format(page=_page_of(task))
        page = f"{address}/{FRONT_PAGE}"
        self.site[page] = paragraphs(title, introduction, content, _MARK) + "\n"
        return f"[Breakdowns of this table]({quote(page)})"


def foreign_pages(folder: Path) -> list[Path]:
    """The user's own files that have the name of one of our pages."""
    names = (*_detail_pages(), REPRODUCTION)
    details = [folder / name for name in names if _MARK not in _text(folder / name)]
    front = [] if has_front_page(folder) else [folder / FRONT_PAGE]
    return [path for path in (*front, *details) if path.exists()]


def has_front_page(folder: Path) -> bool:
    """Whether the folder's README is a leaderboard, rather than somebody's own text."""
    return "`discourse-bench publish` writes this page" in _text(folder / FRONT_PAGE)


def foreign_breakdowns(folder: Path) -> list[str]:
    """The files among the breakdowns that are not ours."""
    paths = folder.glob(f"{BREAKDOWNS}/*/*")
    return [path.relative_to(folder).as_posix() for path in paths if not _is_marked(path)]


def has_older_layout(page: Path) -> bool:
    """Whether an earlier release wrote this front page, or this page of a run."""
    is_ours = has_front_page(page.parent) if page.name == FRONT_PAGE else is_run_page(page)
    return is_ours and LAYOUT_MARK not in _text(page)


def outdated_files(folder: Path, site: Site) -> list[str]:
    """The site's files that are missing from the folder, or differ there."""

    def is_current(name: str, content: str | Plot) -> bool:
        text = _text(folder / name)
        if isinstance(content, Plot):
            return content.stamp in text and text.rstrip().endswith("</svg>")
        return text == content

    return [name for name, content in site.items() if not is_current(name, content)]


def leftover_files(folder: Path, site: Site) -> list[str]:
    """Pages and plots of ours that belong to no table any more. A user's own files stay."""
    tasks = registered_tasks().values()
    plots = ["cost", "scores", "confusion", *(name for task in tasks for name in task.breakdowns)]
    names = {FRONT_PAGE, *(f"{plot}.svg" for plot in plots)}  # a user's copy has another name
    found = [path for path in folder.glob(f"{BREAKDOWNS}/*/*") if path.name in names]
    found += folder.glob(f"{BREAKDOWNS}/summary/{PLOT_PREFIX}*--test.svg")
    paths = {path.relative_to(folder).as_posix(): path for path in found}
    paths |= {name: folder / name for name in (*_detail_pages(), REPRODUCTION)}
    return sorted(name for name, path in paths.items() if name not in site and _is_marked(path))


def write_site(folder: Path, site: Site) -> None:
    """Write only the files that changed, so that another matplotlib does not redraw every plot."""
    outdated, leftovers = outdated_files(folder, site), leftover_files(folder, site)
    # A plot that is drawn in an earlier way is still right, so `verify` accepts it.
    plots = (name for name in site if isinstance(site[name], Plot) and name not in outdated)
    outdated += [name for name in plots if drawing_stamp() not in _text(folder / name)]
    for name in (name for name in (*outdated, *leftovers) if name.endswith(".md")):
        _keep_if_edited(folder / name, keeps_unsealed=name == FRONT_PAGE)
    for name in outdated:
        content = site[name]
        write_atomically(folder / name, content.svg() if isinstance(content, Plot) else content)
    for name in leftovers:
        remove_with_empty_folders(folder / name, folder)


def remove_with_empty_folders(path: Path, top: Path) -> None:
    """Delete a file, and the folders below `top` that this leaves empty."""
    path.unlink(missing_ok=True)
    for folder in path.parents:
        if folder == top or not folder.is_dir() or any(folder.iterdir()):
            return
        folder.rmdir()


def _keep_if_edited(page: Path, keeps_unsealed: bool) -> None:
    """Set an edited page aside. `keeps_unsealed` also keeps an older page that has no digest."""
    text = _text(page)
    if text and not is_intact(text) and (keeps_unsealed or LAYOUT_MARK in text or has_digest(text)):
        keep_aside(page, f"Put your own text into {INTRO}, which opens the front page.")


def _page_of(task: Task[Any, Any]) -> str:
    return f"{safe_name(task.suite or task.name)}.md"


def _page_with(overview: Overview) -> str:
    return _page_of(overview.groups[0][0].task)


def _address(overview: Overview) -> str:
    """The link to an overview's heading on its task's page, with GitHub's anchor."""
    anchor = re.sub(r"[^\w -]", "", overview.table.title.lower()).replace(" ", "-")
    return f"{_page_with(overview)}#{quote(anchor)}"


def _detail_pages() -> dict[str, Task[Any, Any]]:
    return {_page_of(task): task for task in registered_tasks().values()}


def _placing(site: Site, folder: str, prefix: str) -> Place:
    def place(plot: Plot) -> str:
        name = plot.name
        # Two learning curves share a name if the profile or the data was edited between them.
        while site.setdefault(f"{folder}/{name}.svg", plot) != plot:
            start, dashes, split = name.rpartition("--")
            name = f"{start}_{dashes}{split}"
        return quote(f"{prefix}{name}.svg")

    return place


def _is_marked(path: Path) -> bool:
    text = _text(path)
    return _MARK in text or Plot.MARK in text


def _text(path: Path) -> str:
    """A file's text with line endings normalised, as git may change them; empty if missing."""
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
