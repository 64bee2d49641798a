"""The caveats of a result. Every table that shows the result marks it, and says why."""

import math
from collections.abc import Iterator, Mapping

from benchmark.results.record import Record
from benchmark.tasks import get_task, is_in_domain

MARK = "(!)"
#: Rare labels are missing from any small training set, and change the score little.
_UNSEEN_SHARE = 0.05
#: The counts in a prompted parser's notes, each with the words that follow it in a caveat.
_PROMPTING = {
    "dropped_links": "invalid links in the model's answers were dropped",
    "unreadable_answers": "of the model's answers were not in the format that was asked for",
    "empty_answers": "of the model's answers were empty",
    "cut_answers": "of the model's answers were cut off at the limit of tokens",
    "cut_prompts": "prompts were cut by the server, whose context is too small for them",
    "refused_calls": "calls were refused by the server",
}


def caveats(record: Record) -> Iterator[str]:
    """The record's caveats, each as a clause in plain text."""
    task = get_task(record.task)
    if record.unchecked:
        yield "not rescored when it was published, so its scores are unchecked"
    if record.leakage:
        same, near = record.leakage
        yield (
            f"of the {record.data['scored'].size:,} {task.examples} scored, {same:,} repeat one "
            f"that the model has seen and {near:,} nearly do, which inflates the score"
        )
    if init := record.init:
        if not record.in_domain and any(
            is_in_domain(corpus.name, record.test) for corpus in init.corpora
        ):
            yield "its starting model learned from this domain, so it is no cross-domain result"
        if init.unchecked:
            yield f"its starting model's {' and '.join(init.unchecked)} was not checked for leakage"
    if labels := record.unmapped_labels:
        count = sum(labels.values())
        yield f"{count:,} answers have unknown labels, which the gold data never uses"
    yield from omission_caveats(record.omissions, task.examples)
    unseen = sum(record.unseen_labels.values())
    tallies = record.analysis and record.analysis.by_example.get(task.main_metric)
    answers = tallies.totals.get("gold", record.data["scored"].size) if tallies else math.inf
    if record.origin == "run" and unseen > _UNSEEN_SHARE * answers:
        yield f"{unseen:,} gold answers have labels that training never saw"
    notes = record.prediction.notes if record.prediction else {}
    if notes.get("fell_back_to_tree"):
        yield (
            f"the solver failed on {notes['fell_back_to_tree']} of {notes.get('programs', 'its')} "
            "programs, and a tree stands in for those"
        )
    if notes.get("hit_time_limit"):
        yield f"{notes['hit_time_limit']} programs hit the time limit, which varies by machine"
    for key, what in _PROMPTING.items():
        if isinstance(notes.get(key), int) and notes[key]:
            yield f"{notes[key]:,} {what}"
    for cost in filter(None, (record.training, record.prediction)):
        if cost.notes.get("caveat"):
            yield str(cost.notes["caveat"]).rstrip(".")


def omission_caveats(omissions: Mapping[str, int], examples: str) -> Iterator[str]:
    """Caveats on what was omitted from another system's output. `examples` is a plural noun."""
    if count := omissions.get("dropped_links"):
        yield f"{count:,} malformed or invalid {'link was' if count == 1 else 'links were'} dropped"
    if count := omissions.get("copied_links"):
        yield (
            f"{count:,} replies that the input stated count as not found, since no model chose "
            "them; parse with --ignore-replies to measure the model"
        )
    if count := omissions.get("unanswered"):
        yield f"no answer was given for {count:,} of the {examples}"
    if count := omissions.get("unanswered_messages"):
        yield f"no link was given for {count:,} of the messages"
