"""What the page's viewer shows: the scored dialogues, and each row's links for them."""

import logging

from benchmark.data.threads import CONTEXT
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.output.drawing import Drawing
from benchmark.output.viewer import Viewer, dialogue
from benchmark.report.html.addresses import Addresses
from benchmark.report.plots import system_colour
from benchmark.report.ranked_table import named_rows, system_name
from benchmark.report.summary import summaries
from benchmark.results.rescoring import GoldCache
from benchmark.results.rows import Groups, Row, group_title
from benchmark.results.unknown_labels import anonymous_answers
from benchmark.tasks import registered_corpora

log = logging.getLogger(__name__)


def viewer_of(groups: Groups, addresses: Addresses, with_viewer: bool | None) -> Viewer:
    """The viewer's data. By default, it has only public corpora whose licence allows quoting."""
    viewer, gold, corpora = Viewer(), GoldCache(), dict[str, tuple[str, str]]()
    in_order = (rows for summary in summaries(groups) for rows in summary.columns)
    for rows in (rows for rows in in_order if rows[0].task.example_type is Dialogue):
        first = rows[0].first
        corpus = None if first.test_folder else registered_corpora().get(first.test)
        if not (corpus and corpus.may_be_quoted if with_viewer is None else with_viewer):
            continue
        parsers = {}
        for name, row in named_rows(rows):
            try:
                if row.is_complete and row.finished[0].location:
                    answers = anonymous_answers(row.task, row.examples(gold), row.answers(gold))
                    parsers[name] = row, answers
            except BenchmarkError as error:
                reason = str(error).splitlines()[0]
                log.warning("The viewer leaves out %s, %s: %s", name, group_title(first), reason)
        if not parsers:
            continue
        if first.signature not in corpora:
            corpora[first.signature] = _add_corpus(viewer, next(iter(parsers.values()))[0], gold)
        viewer.add_table(addresses.of_setting(rows), group_title(first), *corpora[first.signature])
        for name, (row, answers) in parsers.items():
            viewer.add_parser(
                name,
                viewer.add_links(answers),
                colour=system_colour(name),
                system=system_name(row, name),
                seed=None if row.is_deterministic or row.folds else row.finished[0].seed,
            )
        if corpus:
            viewer.credits.add(
                f"{corpus.title or corpus.name} ({corpus.citation}; {corpus.licence})"
            )
    return viewer


def _add_corpus(viewer: Viewer, row: Row, gold: GoldCache) -> tuple[str, str]:
    """Add the dialogues that a row was scored on and their gold links, and return both names."""
    examples = row.examples(gold)
    entries = []
    for place, example in enumerate(examples):
        title, context = f"{place}. {row.task.describe(example)}", example.extra.get(CONTEXT, 0)
        entries.append(dialogue(Drawing(title, example.units, example.links, context=context)))
    if row.folds:
        folds = (record.seed for record in row.finished for _ in gold.examples(record))
        entries = [entry | {"fold": fold} for entry, fold in zip(entries, folds, strict=True)]
    return viewer.add_dialogues(entries), viewer.add_links(example.links for example in examples)
