"""The interface of a task. Four methods are required, and the others have defaults."""

import inspect
import json
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numpy as np
from pydantic_core import to_jsonable_python

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus, read_manifest
from benchmark.data.link_checks import name_example
from benchmark.data.readers import Form, ReadOptions
from benchmark.data.reading import Source, read_source
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.scoring.analysis import Analysis, Breakdown
from benchmark.scoring.counts import Counts
from benchmark.scoring.metric import Array, Formula, Tallies
from benchmark.tasks import predictions
from benchmark.tasks.checks import Check
from benchmark.tasks.references import References

Example = TypeVar("Example")
Answer = TypeVar("Answer")


class MaskedTextError(BenchmarkError):
    """A corpus withholds its text for reasons of licence, so scores on it would mean nothing."""


@dataclass(frozen=True)
class Scores:
    """The value of each metric, and the counts behind them as JSON."""

    metrics: dict[str, float]
    counts: dict[str, Any]


@dataclass(frozen=True)
class ParseOptions:
    """How the command `parse` is to read its file and write its result."""

    input_format: Form | None = None
    input_encoding: str | None = None
    output_format: str | None = None
    out: Path | None = None
    is_terminal: bool = False
    #: All the reading options. If they are given, they replace the format and encoding above.
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        reading = self.reading or ReadOptions(self.input_format, self.input_encoding)
        object.__setattr__(self, "reading", reading)


class Task(ABC, Generic[Example, Answer]):
    """Something to predict: its examples, its answers and its metrics.

    A subclass sets `name`, `title`, `metrics` and `main_metric`, and writes `read_gold`,
    `hide_gold`, `check_answer` and `count`. Examples are dataclasses, or anything else that
    pydantic can turn into JSON, without sets. docs/tasks.md has a whole task.
    """

    name: str
    title: str
    #: Each metric's key and column heading. Higher is better, so negate an error.
    metrics: dict[str, str]
    #: The same as other people's scorers count them, with keys such as SCORER_las.
    other_metrics: Mapping[str, str] = {}
    #: The metric that selects on dev and ranks the tables.
    main_metric: str
    #: The metrics in a cell of the summary, with their names in `reference_scores.tsv`.
    summary_metrics: Mapping[str, str] = {}
    #: For signatures: the scoring conventions, and a number that rises when a score could change.
    conventions: tuple[str, ...] = ()
    scorer_version = 1

    example_type: type = object
    #: What its examples are called, in the plural.
    examples = "examples"
    #: What intervals resample, if `tally` cuts the examples into parts.
    resampled = ""
    #: What `predict` must return for an example, for error messages.
    answer_advice = ""
    #: The suffixes of its own file formats, the best first. Without any, it reads JSON or tables.
    layers: tuple[str, ...] = ()
    #: The key of an answer in a predictions file, and where it belongs in an exported test file.
    answer_key, answer_place = "answer", "answers"
    predictions_version = predictions.FORMAT_VERSION

    #: Tasks of one suite share a page, and are ranked by their mean over corpora.
    suite = ""
    #: A name for this task together with others, in `--task` and in profiles.
    group = ""
    #: The registered parser that joins every table, if there is one.
    baseline = ""
    #: Its section of each built-in profile that lacks one, such as {"quick": {"caps": {...}}}.
    profiles: Mapping[str, Mapping[str, Any]] = {}
    #: What `parsers check` tries besides the promises that hold for every task.
    checks: Mapping[str, Check] = {}
    #: If set, `data audit` calls it with a corpus, in place of the checks that fit any task.
    audit: Callable[..., list[Any]] | None = None

    #: Markdown for the leaderboard: its front page, the metrics, the confusion matrix, the ceiling.
    introduction = legend = confusion_legend = ceiling_title = ""
    #: What `analyse` breaks the scores down by.
    breakdowns: Mapping[str, Breakdown] = {}
    #: Sentences on where its corpora's licences are, and on how to restore masked text.
    licence_advice = unmasking_advice = ""
    #: The command that a model's card recommends.
    usage = "parse THIS_FOLDER FILE"

    @abstractmethod
    def read_gold(self, path: Path) -> list[Example]:
        """Return the examples of a file, with their gold answers.

        Raise a BenchmarkError that names the file and the record if it cannot be read.
        """

    @abstractmethod
    def hide_gold(self, example: Example) -> Example:
        """Return the example as `predict` may see it: without anything that gives the answer."""

    @abstractmethod
    def check_answer(self, example: Example, answer: Any) -> Answer:
        """Return an answer in normal form, or raise a ValueError that says what is wrong.

        It gets what `predict` returned, and also the JSON of what it has returned itself.
        """

    @abstractmethod
    def count(self, example: Example, answer: Answer) -> Mapping[str, Counts | Mapping[str, float]]:
        """Return each metric's statistics for one example, as numbers that add up over examples.

        For example, `{"f1": {"hits": 2, "gold": 3, "predicted": 4}}`.
        """

    def compute(self, metric: str, totals: Mapping[str, Array]) -> Any:
        """Return a metric from the sums of its statistics. The default is micro F1 in percent.

        Each sum may be a NumPy array of many resamples, so use NumPy's functions and no `if`.
        """
        return 200 * totals["hits"] / (totals["gold"] + totals["predicted"])

    # Corpora

    @property
    def folder(self) -> Path:
        """Where its class is, and so its `corpora.toml` and its reference scores."""
        return Path(inspect.getfile(type(self))).parent

    @property
    def template(self) -> Path:
        """The parser that `parsers new` writes, with ${class_name} and ${task} to fill in."""
        return self.folder / "parser.py.template"

    @cached_property
    def references(self) -> References:
        """Other people's published scores."""
        return References.read(self.folder, self.name)

    def corpora(self) -> list[Corpus]:
        """The corpora that it registers."""
        manifest = self.folder / "corpora.toml"
        return read_manifest(manifest, self.name) if manifest.is_file() else []

    def covers(self, corpus: Corpus) -> bool:
        """Whether the corpus has gold data for this task."""
        if corpus.folder is None:
            return self.name in corpus.tasks
        if self.layers:
            return any(one.layers.keys() & set(self.layers) for one in corpus.splits.values())
        # A stray notes_on_test.txt beside other tasks' files does not count.
        return (corpus.splits.get("train") or corpus.splits["test"]).path is not None

    def gold_file(self, corpus: Corpus, split: str) -> Path:
        """The file of a split, fetched if need be. A held-out dev split lies in train's."""
        return split_file(corpus, corpus.stored_split(split), self.layers)

    def read_gold_with(self, path: Path, options: ReadOptions) -> list[Example]:
        """`read_gold` with a user's reading options, which most tasks refuse."""
        if options:
            raise BenchmarkError(f"The task {self.name} takes no reading options. Leave them out.")
        return self.read_gold(path)

    def load(self, corpus: Corpus, split: str) -> list[Example]:
        """The examples of a split."""
        return self.read_gold(self.gold_file(corpus, split))

    def export(self, corpus: Corpus, split: str, examples: Sequence[Example]) -> dict[str, str]:
        """The content of a split's files for `data export`, by name. Test lacks its answers."""
        shown = list(map(self.hide_gold, examples)) if split == "test" else examples
        return {f"{split}.json": self.format_examples(shown)}

    def format_examples(self, examples: Sequence[Example]) -> str:
        """The content of an exported file."""
        return json.dumps(to_jsonable_python(examples), indent=1) + "\n"

    def refuse_masked(self, examples: Sequence[Example], source: str) -> None:
        """Raise a MaskedTextError if their text is withheld, which in most tasks it never is."""
        return

    # Examples

    def fingerprint(self, example: Example) -> str:
        """A digest of the example's input alone."""
        return digest_json(to_jsonable_python(self.hide_gold(example)))[:12]

    def digest(self, examples: Sequence[Example]) -> str:
        """A digest that changes with any input or gold answer."""
        return digest_json(to_jsonable_python(list(examples)))

    def describe(self, example: Example) -> str:
        """A line by which a reader recognises the example. It may quote the corpus."""
        return repr(example)[:70]

    def name_example(self, position: int, example: Example) -> str:
        """How messages point at an example."""
        return name_example(self.examples.removesuffix("s"), position, getattr(example, "id", None))

    def statistics(self, examples: Sequence[Example]) -> dict[str, int]:
        """The sizes that `data stats` prints."""
        return {self.examples: len(examples)}

    def label_counts(self, examples: Sequence[Example]) -> Counter[str]:
        """How often each gold label occurs."""
        return Counter()

    def labels(self, examples: Sequence[Example]) -> tuple[str, ...]:
        """The gold labels that occur, sorted."""
        return tuple(sorted(self.label_counts(examples)))

    def spell_label(self, label: str) -> str:
        """A label of `--label-map`, as its readers spell it. A task without labels refuses."""
        raise BenchmarkError(f"The task {self.name} has no labels to map. Leave out --label-map.")

    def relabel_gold(self, example: Example, labels: Mapping[str, str]) -> Example:
        """The example with new names for those of its gold labels that are in `labels`."""
        return example

    def relabel_answer(self, answer: Answer, labels: Mapping[str, str]) -> Answer:
        """The same for an answer in normal form."""
        return answer

    def hide_speakers(self, example: Example) -> Example:
        """The example with its gold answer, but without who speaks, if it says that."""
        return example

    def overlap(self, earlier: Sequence[Example], later: Sequence[Example]) -> tuple[int, int]:
        """How many of `later` repeat one of `earlier`, and how many more nearly do."""
        seen = set(map(self.fingerprint, earlier))
        return sum(self.fingerprint(example) in seen for example in later), 0

    def repeat_groups(self, examples: Sequence[Example]) -> list[int]:
        """A number for each example, shared by those that nearly repeat each other."""
        return list(range(len(examples)))

    # Answers

    def validate(
        self, examples: Sequence[Example], answers: Any, source: str = "The result of `predict`"
    ) -> list[Answer]:
        """All answers in normal form, or an error that names `source` and the example."""
        answers = list(answers) if isinstance(answers, (Iterator, np.ndarray)) else answers
        if not isinstance(answers, (list, tuple)):
            raise BenchmarkError(
                f"{source} is {reprlib.repr(answers)}. Give a list of {len(examples)} answers."
            )
        self.check_count(len(answers), examples, source)
        checked = []
        for position, (example, answer) in enumerate(zip(examples, answers, strict=True)):
            try:
                checked.append(self.check_answer(example, answer))
            except (AttributeError, BenchmarkError, LookupError, TypeError, ValueError) as error:
                advice = f". Give {self.answer_advice}." if self.answer_advice else ""
                where = f"{source}, {self.name_example(position, example)}"
                kind = f"{type(error).__name__}: " * isinstance(error, LookupError)
                raise BenchmarkError(f"{where}: {kind}{error}{advice}") from error
        return checked

    def check_count(self, count: int, examples: Sequence[Example], source: str) -> None:
        """Name the first example that lacks an answer, or the first answer too many."""
        if count != len(examples):
            first = f"{self.examples.removesuffix('s')} {len(examples)} is the first too many"
            if count < len(examples):
                first = f"{self.name_example(count, examples[count])} is the first without one"
            raise BenchmarkError(
                f"{source} has answers for {count:,} {self.examples}, but the gold data has "
                f"{len(examples):,}: {first}. Give one for each, in their order, even an empty "
                "one. For a file, check the corpus, the split, and the --profile if it has caps."
            )

    def format_predictions(self, examples: Sequence[Example], answers: Sequence[Answer]) -> str:
        """The content of a predictions file. It holds no corpus text."""
        entries = [
            {"fingerprint": self.fingerprint(example), self.answer_key: to_jsonable_python(answer)}
            for example, answer in zip(examples, answers, strict=True)
        ]
        return predictions.format_entries(self.name, self.examples, entries)

    def read_predictions(self, path: Path, examples: Sequence[Example]) -> list[Answer]:
        """The validated answers of a predictions file, exactly as it has them."""
        source = read_source(path)
        if not predictions.is_json(source):
            return self.read_official(source, examples)
        return self.read_entries(source, examples)

    def read_entries(self, source: Source, examples: Sequence[Example]) -> list[Answer]:
        """The answers of a file as `format_predictions` writes it."""
        entries = predictions.read_entries(source, self.name, self.examples, self.answer_key)
        self.check_count(len(entries), examples, source.name)
        entries = predictions.in_gold_order(source, entries, list(map(self.fingerprint, examples)))
        return self.validate(examples, [entry[self.answer_key] for entry in entries], source.name)

    def import_predictions(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Example],
        labels: Mapping[str, str] | None = None,
        allow_missing: bool = False,
    ) -> predictions.Imported[Answer]:
        """The answers in a user's file or list, with new names for those labels in `labels`.

        Override this to read other systems' formats, or to take `allow_missing`. `verify` does not
        call it, so a change here never changes a stored score.
        """
        if allow_missing:
            raise BenchmarkError(
                f"The task {self.name} needs answers for all {self.examples}. "
                "Leave out --allow-missing."
            )
        if isinstance(given, Path):
            answers = self.read_predictions(given, examples)
        else:
            unwrapped = self._without_text(given, examples)
            answers = self.validate(examples, unwrapped, predictions.name_of(given))
        if labels:
            answers = self.validate(examples, [self.relabel_answer(x, labels) for x in answers])
        return predictions.Imported(answers)

    def import_with_texts(
        self,
        given: Path | Sequence[Any],
        texts: Path,
        examples: Sequence[Example],
        labels: Mapping[str, str],
        allow_missing: bool,
    ) -> predictions.Imported[Answer]:
        """The same for answers with ids of their own, for which the file `texts` has the text."""
        raise BenchmarkError(f"The task {self.name} matches no ids. Leave out --texts-from.")

    def _without_text(self, given: Sequence[Any], examples: Sequence[Any]) -> list[Any]:
        """A parsed dialogue stands for its links."""
        answers = list(given)
        for position, (example, answer) in enumerate(zip(examples, given, strict=False)):
            if isinstance(answer, Dialogue):
                if self.fingerprint(cast(Example, answer)) != self.fingerprint(example):
                    raise BenchmarkError(f"Parse {position} is of another text than its gold one.")
                answers[position] = answer.links
        return answers

    def read_official(self, source: Source, examples: Sequence[Example]) -> list[Answer]:
        """The answers of a file in the task's own format, if it has one."""
        raise BenchmarkError(f"{source.name} is not JSON. Write it as `run` writes predictions.")

    def convert(
        self, file: Path, examples: Sequence[Example], answers: Sequence[Answer], out: Path | None
    ) -> str:
        """The answers in that format, as the content of `out`. `file` holds the examples."""
        raise BenchmarkError(f"The task {self.name} has no official format. Check GOLD and --task.")

    def detect(self, gold: Corpus | Path, predicted: Path) -> str | None:
        """The task's name if these files show that it is meant; None leaves them to others."""
        name, own = self.name, self.layers
        is_own = gold.suffix[1:] in own if isinstance(gold, Path) else name in gold.tasks[:1]
        stated = predictions.stated_task(predicted)
        return name if stated == name or (is_own and not stated) else None

    def difference(self, old: Answer, new: Answer) -> tuple[object, object] | None:
        """The parts in which two answers differ by more than rounding, if they do."""
        return None if old == new else (reprlib.repr(old), reprlib.repr(new))

    def unmapped_labels(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, int]:
        """How often the answers have each label that neither the task nor the gold data knows."""
        return {}

    # Scores

    def short_name(self, name: str) -> str:
        """What sentences call a metric of the reference scores."""
        return self.metrics.get(name, name.upper())

    def tally(self, examples: Sequence[Example], answers: Sequence[Answer]) -> dict[str, Tallies]:
        """`count` for all examples, by metric."""
        counts = [self.count(*case) for case in zip(examples, answers, strict=True)]
        return {metric: Tallies.of([one[metric] for one in counts]) for metric in self.metrics}

    def count_others(self, example: Example, answer: Answer, /) -> Mapping[str, Counts]:
        """`count` for the `other_metrics`."""
        return {}

    def tally_others(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, Tallies]:
        """`tally` for the `other_metrics`."""
        counts = [self.count_others(*case) for case in zip(examples, answers, strict=True)]
        return {name: Tallies.of([one[name] for one in counts]) for name in self.other_metrics}

    def formula(self, metric: str, tallies: Tallies) -> Formula:
        """`compute`, as intervals and tests call it."""
        return tallies.formula(partial(self.compute, metric))

    def value(self, metric: str, tallies: Tallies) -> float:
        """The metric over all examples."""
        return float(self.formula(metric, tallies)(np.array([*tallies.totals.values()], float)))

    def score(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Scores:
        """Score validated answers."""
        return self.summed(self.tally(examples, answers))

    def summed(self, tallies: Mapping[str, Tallies]) -> Scores:
        """The scores that follow from some metrics' statistics."""
        metrics = {metric: self.value(metric, one) for metric, one in tallies.items()}
        return Scores(metrics, self.report({metric: one.totals for metric, one in tallies.items()}))

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """The `counts` of a record and of `score --json`, from each metric's sums."""
        return totals

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        """A row for each metric, in their order, for the terminal."""
        return [
            {"score": title, **scores.counts[metric], "value": scores.metrics[metric]}
            for metric, title in self.metrics.items()
        ]

    def analyse(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Analysis:
        """The statistics of each example. A task with `breakdowns` adds those."""
        return Analysis(by_example=self.tally(examples, answers))

    def answer_rows(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> list[dict[str, Any]]:
        """For error analysis: a table's rows, one for each gold or predicted link."""
        raise BenchmarkError(f"The task {self.name} has no links to list. Filter by another task.")

    def ceiling(self, examples: Sequence[Example]) -> dict[str, float]:
        """The best metrics within reach of the usual kind of system, if that is short of 100."""
        return {}

    def selection_score(self, examples: Sequence[Example], answers: Sequence[Any]) -> float:
        """The main metric of unchecked answers, for choices on dev."""
        return self.score(examples, self.validate(examples, answers)).metrics[self.main_metric]

    def signature(self, source: str, examples: Sequence[Example]) -> str:
        """Scores can be compared only if their signatures are equal."""
        return (
            f"{source}|data:{self.digest(examples)[:12]}"
            f"|{'+'.join(self.conventions) or self.name}|scorer:{self.scorer_version}"
        )

    # Using a trained model

    def read_input(self, path: Path) -> list[Example]:
        """The examples of a file that need not have gold answers."""
        return self.read_gold(path)

    def as_examples(self, given: Any, is_one: bool) -> list[Example]:
        """What `Model.parse` was given, if `is_one`, or else `Model.parse_all`."""
        if isinstance(given, (str, Path)):
            return self.read_input(Path(given))
        return self.check_examples([given] if is_one else given)

    def as_examples_with(self, given: Any, is_one: bool, options: ReadOptions) -> list[Example]:
        """`as_examples` with a user's reading options, which most tasks refuse."""
        raise BenchmarkError(f"The task {self.name} takes no reading options. Leave them out.")

    def check_examples(self, given: Any) -> list[Example]:
        """The examples as a list, or an error if they are not this task's."""
        examples = list(given) if isinstance(given, Iterable) else None
        if examples is None or not all(isinstance(one, self.example_type) for one in examples):
            kind = self.example_type.__name__
            raise BenchmarkError(f"The task {self.name} takes a list of {kind} objects.")
        return examples

    def parse(
        self, examples: list[Example], predict: Callable[..., list[Answer]], segment: Any = None
    ) -> list[Any]:
        """What a model returns to a program. `segment` is its segmenter's `predict`, or None."""
        return predict(examples)

    def parse_file(self, file: Path, parse: Callable[..., list[Any]], options: ParseOptions) -> str:
        """The output of the command `parse`. Calling `parse(examples)` loads the model."""
        if options.reading or options.output_format:
            raise BenchmarkError(
                f"A model of {self.name} takes no format, no encoding and no columns."
            )
        examples = self.read_input(file)
        return self.format_predictions(examples, parse(examples))

    def parse_files(
        self, files: Sequence[Path], parse: Callable[..., list[Any]], options: ParseOptions
    ) -> str:
        """The same for all of the command's inputs. Most tasks take only one."""
        if len(files) != 1:
            raise BenchmarkError(f"A model of {self.name} takes one file at a time. Name one.")
        return self.parse_file(files[0], parse, options)

    def check_segmenter(self, folder: Path, task: str) -> None:
        """Refuse the model in `folder`, which does `task`, unless it can segment for this one."""
        raise BenchmarkError(
            f"The model does {self.name}, and takes no segmenter. Name a dialogue parser's first."
        )
