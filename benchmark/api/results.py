"""`load_results`, and the object that it and `run` return."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.api.arguments import Names, as_list, library_call, name_of
from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.harness.config import ParserReference
from benchmark.harness.runner import Failure
from benchmark.output.formats import choose_format
from benchmark.output.text import paragraphs
from benchmark.report.ablations import ablation_tables
from benchmark.report.csv import flat_rows
from benchmark.report.curves import Curves, learning_curves
from benchmark.report.figures import score_against_cost
from benchmark.report.leaderboard import FORMATS, render_as, render_leaderboard, render_summaries
from benchmark.report.markdown.page import render_curves, render_overviews
from benchmark.report.overview import overviews
from benchmark.report.plots import KINDS
from benchmark.report.ranked_table import row_names
from benchmark.report.summary import View
from benchmark.report.terminal import render_tables
from benchmark.results.loading import is_packaged, packaged_records, require_records, with_baselines
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rescoring import GoldCache, lacks_other_scorers, with_all_conventions
from benchmark.results.rows import group_key
from benchmark.results.selection import Scope

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Results:
    """Result records, as rows and tables. Printed or in a notebook, it shows its summary.

    Attributes:
        own: The records of the user's folders.
        published: The records of our leaderboard that were added to them.
        failures: For a run, each job that failed, with its `message` and its `job.log_file`.
    """

    own: list[Record]
    published: list[Record] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    is_filtered: bool = False

    def __repr__(self) -> str:
        return render_tables(self.records) if self.records else "No results."

    def _repr_markdown_(self) -> str | None:
        groups = ranked_groups(self.records)
        tables = render_overviews(overviews(groups))
        return paragraphs(tables, render_curves(learning_curves(groups))) or None

    @property
    def records(self) -> list[Record]:
        """All records: one for each task, parser, training corpus, test corpus and seed."""
        return self.own + self.published

    @property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each parser in each table, as `leaderboard --format json` gives them."""
        return list(json.loads(self.leaderboard("json")))

    @library_call
    def filter(
        self,
        task: Names = (),
        profile: Names = (),
        parser: ParserReference | Sequence[ParserReference] = (),
        train: Names = (),
        test: Names = (),
    ) -> Any:
        """Return the Results that fit every argument, each a name or a list of them.

        A table keeps its baseline.

        Example:
            >>> board.filter(profile="cpu", test=["stac", "molweni"])
        """
        names = [task, profile, train, test, list(map(name_of, as_list(parser)))]
        kept = set(map(id, Scope(*map(as_list, names)).filter(self.records)))
        own_records = [record for record in self.own if id(record) in kept]
        published = [record for record in self.published if id(record) in kept]
        return Results(own_records, published, self.failures, is_filtered=True)

    def summary(
        self,
        format: str = "markdown",
        all_conventions: bool = False,
        columns: str | Sequence[str] = (),
        literature: bool = False,
    ) -> str:
        """Return the summary: a line for each system, and a column for each setting.

        Args:
            format: "markdown", "latex", "csv", "json" or "html". LaTeX and CSV hold one table,
                the first that has a result of yours. "bibtex" gives what that table cites.
            all_conventions: Add each system's scores as other papers count them.
            columns: The columns to keep, in order, as "STAC,STAC->Molweni,Parameters" or a list.
            literature: Add the published systems that we do not run, each with its scorer.
        """
        kind = choose_format(str(format), None, FORMATS, "")
        names = columns.split(",") if isinstance(columns, str) else columns
        view = View([name for name in names if name.strip()], literature)
        return render_summaries(self._shown(all_conventions), kind, view)

    def leaderboard(
        self,
        format: str = "markdown",
        breakdowns: bool = False,
        viewer: bool | None = None,
        all_conventions: bool = False,
    ) -> str:
        """Return every table, with intervals and variants.

        Args:
            format: As for `summary`.
            breakdowns: Add the scores by relation, distance and so on. HTML always has them.
            viewer: In HTML, draw the gold and predicted links. That quotes the corpus, so by
                default it is done only for the public ones whose licence allows it.
            all_conventions: As for `summary`.
        """
        kind = choose_format(str(format), None, FORMATS, "")
        return render_leaderboard(self._shown(all_conventions), kind, breakdowns, viewer)

    def ablations(self, format: str = "markdown") -> str:
        """Return what each variant changes in its parser's scores: "markdown", "latex" or "csv"."""
        if not (tables := list(ablation_tables(ranked_groups(self.records)))):
            raise BenchmarkError(
                "There is no ablation. Run a parser with --set and without, with the same seed."
            )
        return render_as(tables, format)

    def curves(self, format: str = "markdown") -> str:
        """Return the learning curves of runs with `shots`, as "markdown", "latex" or "csv"."""
        return render_as([curves.table() for curves in self._curves()], format)

    def links(
        self, parser: ParserReference | Sequence[ParserReference] = ()
    ) -> list[dict[str, Any]]:
        """Return a dict for each gold or predicted link of each record, with both units' text.

        Its "outcome" is "right", "relabelled", "missed" or "spurious".

        Args:
            parser: Return only the links of this parser, or of these parsers.

        Example:
            >>> errors = pandas.DataFrame(results.filter(test="stac").links(Mine))
            >>> pandas.crosstab(errors.gold_relation, errors.outcome)
        """
        gold, found = GoldCache(), list[dict[str, Any]]()
        wanted = Scope(parser=list(map(name_of, as_list(parser))))
        for rows in ranked_groups(filter(wanted.holds, wanted.filter(self.records))):
            for name, row in zip(row_names(rows), rows, strict=True):
                for record in row.finished:
                    about = {"parser": name, "profile": record.profile.name}
                    about |= {
                        key: getattr(record, key) for key in ("train", "test", "split", "seed")
                    }
                    links = row.task.answer_rows(gold.examples(record), gold.answers(record))
                    found += [about | link for link in links]
        return found

    def to_dataframe(self) -> Any:
        """Return a pandas DataFrame with the rows and columns of the CSV format."""
        try:
            import pandas
        except ImportError as error:
            raise BenchmarkError("`to_dataframe` needs pandas: `pip install pandas`.") from error
        return pandas.DataFrame(flat_rows(self.records))

    @library_call
    def plot(self, path: Path | str, curve: bool = False) -> None:
        """Draw score against training cost into a .pdf, .svg or .png file.

        Args:
            curve: Draw the first learning curve instead.
        """
        if (kind := Path(path).suffix[1:].lower()) not in KINDS:
            raise BenchmarkError(f"A plot cannot be {path}. End the name in .pdf, .svg or .png.")
        plot = (
            self._curves()[0].plot() if curve else score_against_cost(ranked_groups(self.records))
        )
        if plot is None:
            raise BenchmarkError(
                "There is nothing to plot: variants and submitted rows are left out. Add a folder "
                "with a system that ran here, or the published rows."
            )
        write_atomically(Path(path).expanduser(), plot.picture(kind))
        log.info("Wrote %s. %s. Filters choose another table.", path, plot.title)

    def _shown(self, all_conventions: bool) -> list[Record]:
        if not all_conventions:
            return self.records
        for record in filter(lacks_other_scorers, self.records):
            raise BenchmarkError(
                f"{record.location} has no scores of other conventions, and its predictions "
                "cannot be scored here. `verify` says why. Or leave out --all-conventions."
            )
        return list(map(with_all_conventions, self.records))

    def _curves(self) -> list[Curves]:
        """Return the learning curves, with the user's own first."""
        if not (found := learning_curves(ranked_groups(self.records))):
            raise BenchmarkError("There is no learning curve. Run with --shots 10 --shots 50.")
        return sorted(found, key=lambda curves: all(is_packaged(row.first) for row in curves.rows))


@library_call
def load_results(folders: Names = (), with_published: bool = False) -> Results:
    """Read the records below some folders.

    Args:
        folders: One or several folders that `run` or `publish` wrote.
        with_published: Add the rows of our leaderboard, which come with the package. They join
            your tables if you ran their profile. Without it, only a missing baseline is added.

    Example:
        >>> board = benchmark.load_results("runs/cpu", with_published=True)
        >>> print(board.summary(format="latex"))
    """
    if not folders and not with_published:
        raise BenchmarkError("Name a folder that `run` wrote, or pass --with-published.")
    records = require_records(list(map(Path, as_list(folders)))) if folders else []
    published = packaged_records() if with_published else []
    if records and published and not set(map(group_key, records)) & set(map(group_key, published)):
        log.warning(
            "No published table has the profile and data of these results, so they are ranked "
            "apart. To join one, run with --profile folds or cpu on a published corpus."
        )
    return Results(records, with_baselines(records, published))
