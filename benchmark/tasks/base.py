"""The interface of a task. Four methods are required, and the others have defaults."""

import inspect
import json
import reprlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numpy as np
from pydantic_core import to_jsonable_python

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus, read_manifest
from benchmark.data.link_checks import name_example
from benchmark.data.readers import ReadOptions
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
#: A model's `parse_all`. The model is loaded when it is called.
Parse = Callable[[list[Any]], list[Any]]


class MaskedTextError(BenchmarkError):
    """A corpus withholds its text for reasons of licence, so scores on it would mean nothing."""


@dataclass(frozen=True)
class Scores:
    """The value of each metric, and the counts behind them as JSON."""

    metrics: dict[str, float]
    counts: dict[str, Any]


@dataclass(frozen=True)
class ParseOptions:
    """How the command `parse` is to read its files and write its result."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    output_format: str | None = None
    out: Path | None = None
    is_terminal: bool = False


class Task(ABC, Generic[Example, Answer]):
    """Something to predict: its examples, its answers and its metrics.

    A subclass sets `name`, `title`, `metrics` and `main_metric`, and writes `read_gold`,
    `hide_gold`, `check_answer` and `count`. Examples are dataclasses, or anything else that
    pydantic can turn into JSON, without sets. docs/tasks.md has a whole task.
    """

    name: str
    title: str
    example_type: type = object
    #: What the task's examples are called, in the plural.
    examples = "examples"
    #: The suffixes of the task's own formats, best first. Without any, it reads JSON or tables.
    layers: tuple[str, ...] = ()
    #: If set, `data audit` calls it with a corpus, in place of the checks that fit any task.
    audit: Callable[..., list[Any]] | None = None
    #: Sentences on where to find the corpora's licences, and on how to restore masked text.
    licence_advice = unmasking_advice = ""

    #: What `predict` must return for an example, for error messages.
    answer_advice = ""
    #: The key of an answer in a predictions file, and where it belongs in an exported test file.
    answer_key, answer_place = "answer", "answers"
    predictions_version = predictions.FORMAT_VERSION

    #: Each metric's key and column heading. Higher is better, so negate an error.
    metrics: dict[str, str]
    #: The metrics as other people's scorers count them, with keys such as SCORER_las.
    other_metrics: Mapping[str, str] = {}
    #: The metric that selects on dev and ranks the tables.
    main_metric: str
    #: The metric that replaces `main_metric` on data that lacks the labels for it.
    #: `tally` then leaves the main metric out.
    fallback_metric = ""
    #: The metrics that compare labels, and so mean nothing for a model with other labels.
    labelled_metrics: tuple[str, ...] = ()
    #: For signatures: the scoring conventions, and a number that rises when a score could change.
    conventions: tuple[str, ...] = ()
    scorer_version = 1
    #: The breakdowns of the scores that `analyse` returns.
    breakdowns: Mapping[str, Breakdown] = {}

    #: The command that a model's card recommends.
    usage = "parse THIS_FOLDER FILE"

    #: The metrics in a cell of the summary, with their names in `reference_scores.tsv`.
    summary_metrics: Mapping[str, str] = {}
    #: The name of the parts that confidence intervals resample, if `tally` cuts the examples up.
    resampled = ""

    #: Tasks of one suite share a page, and are ranked by their mean over corpora.
    suite = ""
    #: A name for this task together with others, in `--task` and in profiles.
    group = ""
    #: The registered parser that joins every table, if there is one.
    baseline = ""
    #: The further baselines that `evaluate` adds.
    other_baselines: tuple[str, ...] = ()
    #: The task's section for built-in profiles that lack one, such as {"quick": {"caps": {...}}}.
    profiles: Mapping[str, Mapping[str, Any]] = {}
    #: What `parsers check` tries besides the promises that hold for every task.
    checks: Mapping[str, Check] = {}

    #: Markdown for the leaderboard: its front page, the metrics, the confusion matrix, the ceiling.
    introduction = legend = confusion_legend = ceiling_title = ""

    # Examples: reading corpora, and describing them to the harness.

    @abstractmethod
    def read_gold(self, path: Path) -> list[Example]:
        """Return the examples of a file, with their gold answers.

        Raise a BenchmarkError that names the file and the record if it cannot be read.
        """

    @abstractmethod
    def hide_gold(self, example: Example) -> Example:
        """Return the example as `predict` may see it: without anything that gives the answer."""

    def check_inputs(self, corpus: Corpus, examples: Sequence[Example], split: str) -> None:
        """Refuse the corpus's `inputs` if they would give the answer. Most tasks take none."""
        raise BenchmarkError(f"{corpus.folder}: the task {self.name} takes no inputs. Remove them.")

    def with_inputs(self, shown: Example, whole: Example, names: Sequence[str]) -> Example:
        """Copy the named fields of `whole` back into `shown`, which `hide_gold` returned."""
        return shown

    def for_prediction(self, examples: Sequence[Example], inputs: Sequence[str]) -> list[Example]:
        """The examples without their gold answers, and with these extra fields."""
        shown = list(map(self.hide_gold, examples))
        pairs = zip(shown, examples, strict=True)
        return [self.with_inputs(*pair, inputs) for pair in pairs] if inputs else shown

    @property
    def folder(self) -> Path:
        """The folder of the task's class, which holds `corpora.toml` and the reference scores."""
        return Path(inspect.getfile(type(self))).parent

    def corpora(self) -> list[Corpus]:
        """Return the corpora that the task registers."""
        manifest = self.folder / "corpora.toml"
        return read_manifest(manifest, self.name) if manifest.is_file() else []

    def covers(self, corpus: Corpus) -> bool:
        """Whether the corpus has gold data for this task."""
        if corpus.folder is None:
            return self.name in corpus.tasks
        if self.layers:
            return any(split.layers.keys() & set(self.layers) for split in corpus.splits.values())
        # A stray notes_on_test.txt beside other tasks' files does not count.
        return (corpus.splits.get("train") or corpus.splits["test"]).path is not None

    def gold_file(self, corpus: Corpus, split: str) -> Path:
        """Return a split's file, fetched if need be. A held-out dev split is in the train file."""
        return split_file(corpus, corpus.stored_split(split), self.layers)

    def read_gold_with(self, path: Path, options: ReadOptions) -> list[Example]:
        """Read gold examples with a user's reading options, which most tasks refuse."""
        if options:
            raise BenchmarkError(f"The task {self.name} takes no reading options. Leave them out.")
        return self.read_gold(path)

    def load(self, corpus: Corpus, split: str) -> list[Example]:
        """The examples of a split."""
        return self.read_gold(self.gold_file(corpus, split))

    def held_out_ends(self, examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
        """Return train and dev if dev is cut from the ends of examples, or else two empty lists."""
        return [], []

    def export(
        self, corpus: Corpus, split: str, by_source: Mapping[str, Sequence[Example]]
    ) -> dict[str, str]:
        """Return a split's files for `data export`, as content by name. Test has no answers.

        `by_source` groups the examples by the split whose file holds them. A fold has two sources.
        """
        examples = [example for part in by_source.values() for example in part]
        shown = list(map(self.hide_gold, examples)) if split == "test" else examples
        return {f"{split}.json": self.format_examples(shown)}

    def format_examples(self, examples: Sequence[Example]) -> str:
        """The content of an exported file."""
        return json.dumps(to_jsonable_python(examples), indent=1) + "\n"

    def refuse_masked(self, examples: Sequence[Example], source: str) -> None:
        """Raise a MaskedTextError if the examples' text is withheld. In most tasks it never is."""
        return

    def check_examples(self, given: Any) -> list[Example]:
        """Return the examples as a list, or raise an error if they are not of this task's type."""
        examples = list(given) if isinstance(given, Iterable) else None
        if examples is None or not all(
            isinstance(example, self.example_type) for example in examples
        ):
            kind = self.example_type.__name__
            raise BenchmarkError(f"The task {self.name} takes a list of {kind} objects.")
        return examples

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
        """Return the name by which messages refer to an example."""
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
        """Spell a label of `--label-map` as the readers do. A task without labels refuses."""
        raise BenchmarkError(f"The task {self.name} has no labels to map. Leave out --label-map.")

    def relabel_gold(self, example: Example, labels: Mapping[str, str]) -> Example:
        """Return the example with its gold labels renamed as `labels` says."""
        return example

    def hide_speakers(self, example: Example) -> Example:
        """Return the example with its gold answer, but without its speakers."""
        return example

    def recut_copies(self, corpus: Corpus, examples: Sequence[Example]) -> list[Example]:
        """For --resegment: copies of some training examples, with units of another size.

        The examples come in a random order, so any first part of them is a fair sample.
        """
        raise BenchmarkError(f"The task {self.name} has no units to recut. Leave out --resegment.")

    def overlap(self, earlier: Sequence[Example], later: Sequence[Example]) -> tuple[int, int]:
        """Count the examples of `later` that repeat one of `earlier`, and those that nearly do."""
        seen = set(map(self.fingerprint, earlier))
        return sum(self.fingerprint(example) in seen for example in later), 0

    def repeat_groups(self, examples: Sequence[Example]) -> list[int]:
        """A number for each example, shared by those that nearly repeat each other."""
        return list(range(len(examples)))

    def group_keys(self, corpus: Corpus, example: Example) -> Iterator[Hashable]:
        """Examples of a corpus that share any of these keys stay in one fold."""
        value = self.field_of(example, corpus.group)
        if value not in (None, ""):
            yield "field", str(value)
        elif corpus.group != "id":
            raise BenchmarkError(
                f"{corpus.folder}: corpus.toml groups by {corpus.group}, but this example has no "
                f"such field: {self.describe(example)}. Give it one, or name another field."
            )
        if corpus.folder:
            yield from self.repeat_keys(example)

    def repeat_keys(self, example: Example) -> Iterable[Hashable]:
        """Two examples share one of these keys if they repeat each other, or nearly do."""
        return [self.fingerprint(example)]

    def field_of(self, example: Example, name: str) -> object:
        """The value of a field of the example's file; None if it has none."""
        return getattr(example, name, None)

    # Answers: checking them, and the files that hold them.

    @abstractmethod
    def check_answer(self, example: Example, answer: Any) -> Answer:
        """Return an answer in normal form, or raise a ValueError that says what is wrong.

        The answer is what `predict` returned, or this method's own result read back from JSON.
        """

    def validate(
        self, examples: Sequence[Example], answers: Any, source: str = "The result of `predict`"
    ) -> list[Answer]:
        """Return all answers in normal form, or raise an error naming `source` and the example."""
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
                kind = f"{type(error).__name__}: " if isinstance(error, LookupError) else ""
                raise BenchmarkError(f"{where}: {kind}{error}{advice}") from error
        return checked

    def check_count(self, count: int, examples: Sequence[Example], source: str) -> None:
        """Refuse a wrong number of answers, and name the first that is missing or extra."""
        if count != len(examples):
            first = f"{self.examples.removesuffix('s')} {len(examples)} is the first extra one"
            if count < len(examples):
                first = f"{self.name_example(count, examples[count])} is the first without one"
            raise BenchmarkError(
                f"{source} has answers for {count:,} {self.examples}, but the gold data has "
                f"{len(examples):,}: {first}. Give one for each, in their order, even an empty "
                "one. For a file, check the corpus, the split, and the --profile if it has caps."
            )

    def relabel_answer(self, answer: Answer, labels: Mapping[str, str]) -> Answer:
        """Return an answer in normal form with its labels renamed as `labels` says."""
        return answer

    def format_predictions(self, examples: Sequence[Example], answers: Sequence[Answer]) -> str:
        """Return the content of a predictions file, which holds no corpus text."""
        entries = [
            {"fingerprint": self.fingerprint(example), self.answer_key: to_jsonable_python(answer)}
            for example, answer in zip(examples, answers, strict=True)
        ]
        return predictions.format_entries(self.name, self.examples, entries)

    def read_predictions(self, path: Path, examples: Sequence[Example]) -> list[Answer]:
        """Return the validated answers of a predictions file, with no label renamed."""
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
        """Return the answers in a user's file or list, with labels renamed as `labels` says.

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
            answers = self.validate(
                examples, [self.relabel_answer(answer, labels) for answer in answers]
            )
        return predictions.Imported(answers)

    def import_with(
        self,
        given: Path | Sequence[Any],
        examples: Sequence[Example],
        options: predictions.ImportOptions,
    ) -> predictions.Imported[Answer]:
        """Call `import_predictions` with a user's options. Most tasks refuse some of them."""
        options.refuse_matching(self.name)
        return self.import_predictions(given, examples, options.labels, options.allow_missing)

    def _without_text(self, given: Sequence[Any], examples: Sequence[Any]) -> list[Any]:
        """Replace each parsed dialogue among the answers by its links."""
        answers = list(given)
        for position, (example, answer) in enumerate(zip(examples, given, strict=False)):
            if isinstance(answer, Dialogue):
                if self.fingerprint(cast(Example, answer)) != self.fingerprint(example):
                    raise BenchmarkError(
                        f"Parse {position} has another text than its gold example."
                    )
                answers[position] = answer.links
        return answers

    def read_official(self, source: Source, examples: Sequence[Example]) -> list[Answer]:
        """The answers of a file in the task's own format, if it has one."""
        raise BenchmarkError(f"{source.name} is not JSON. Write it as `run` writes predictions.")

    def convert(
        self, file: Path, examples: Sequence[Example], answers: Sequence[Answer], out: Path | None
    ) -> str:
        """Return the answers in the official format, for `out`. `file` holds the examples."""
        raise BenchmarkError(f"The task {self.name} has no official format. Check GOLD and --task.")

    def detect(self, gold: Corpus | Path, predicted: Path) -> str | None:
        """Return the task's name if these files are meant for it, and otherwise None."""
        name, layers = self.name, self.layers
        is_for_task = (
            gold.suffix[1:] in layers if isinstance(gold, Path) else name in gold.tasks[:1]
        )
        stated = predictions.stated_task(predicted)
        return name if stated == name or (is_for_task and not stated) else None

    def difference(self, old: Answer, new: Answer) -> tuple[object, object] | None:
        """The parts in which two answers differ by more than rounding, if they do."""
        return None if old == new else (reprlib.repr(old), reprlib.repr(new))

    def unmapped_labels(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, int]:
        """How often the answers have each label that neither the task nor the gold data knows."""
        return {}

    # Scoring: from answers to metrics, and to the statistics that intervals and tests resample.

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

    def tally(self, examples: Sequence[Example], answers: Sequence[Answer]) -> dict[str, Tallies]:
        """Run `count` on all examples, and return the statistics by metric."""
        counts = [self.count(*case) for case in zip(examples, answers, strict=True)]
        return {
            metric: Tallies.of([example_counts[metric] for example_counts in counts])
            for metric in self.metrics
        }

    def count_others(self, example: Example, answer: Answer, /) -> Mapping[str, Counts]:
        """Return one example's statistics for the `other_metrics`, as `count` does."""
        return {}

    def tally_others(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, Tallies]:
        """Return all examples' statistics for the `other_metrics`, as `tally` does."""
        counts = [self.count_others(*case) for case in zip(examples, answers, strict=True)]
        return {
            name: Tallies.of([example_counts[name] for example_counts in counts])
            for name in self.other_metrics
        }

    def formula(self, metric: str, tallies: Tallies) -> Formula:
        """Wrap `compute` for confidence intervals and significance tests."""
        return tallies.formula(partial(self.compute, metric))

    def value(self, metric: str, tallies: Tallies) -> float:
        """The metric over all examples."""
        return float(self.formula(metric, tallies)(np.array([*tallies.totals.values()], float)))

    def score(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Scores:
        """Score validated answers."""
        return self.summed(self.tally(examples, answers))

    def summed(self, tallies: Mapping[str, Tallies]) -> Scores:
        """The scores that follow from some metrics' statistics."""
        metrics = {metric: self.value(metric, tally) for metric, tally in tallies.items()}
        return Scores(
            metrics, self.report({metric: tally.totals for metric, tally in tallies.items()})
        )

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """The `counts` of a record and of `score --json`, from each metric's sums."""
        return totals

    def analyse(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Analysis:
        """Return each example's statistics. A task with `breakdowns` adds their counts."""
        return Analysis(by_example=self.tally(examples, answers))

    def ceiling(self, examples: Sequence[Example]) -> dict[str, float]:
        """Return the best scores that the usual kind of system can reach, if they are below 100."""
        return {}

    def selection_score(self, examples: Sequence[Example], answers: Sequence[Any]) -> float:
        """Validate the answers and return the ranking metric, for model selection on dev."""
        scores = self.score(examples, self.validate(examples, answers)).metrics
        return scores[self.ranking_metric(scores)]

    def ranking_metric(self, measured: Container[str]) -> str:
        """Return the main metric's name, or the fallback's if only the fallback was measured."""
        is_lacking = self.main_metric not in measured and self.fallback_metric in measured
        return self.fallback_metric if is_lacking else self.main_metric

    def signature(self, source: str, examples: Sequence[Example]) -> str:
        """Return the signature of the data and scorer. Only scores that share it are comparable."""
        return (
            f"{source}|data:{self.digest(examples)[:12]}"
            f"|{'+'.join(self.conventions) or self.name}|scorer:{self.scorer_version}"
        )

    # Parsing: how a user's input reaches a trained model, and what comes back.

    def read_input(self, path: Path) -> list[Example]:
        """The examples of a file that need not have gold answers."""
        return self.read_gold(path)

    def as_examples_with(self, given: Any, is_one: bool, options: ReadOptions) -> list[Example]:
        """Turn the argument of `Model.parse` (if `is_one`) or `Model.parse_all` into examples."""
        if options:
            raise BenchmarkError(f"The task {self.name} takes no reading options. Leave them out.")
        if isinstance(given, (str, Path)):
            return self.read_input(Path(given))
        return self.check_examples([given] if is_one else given)

    def as_input(self, example: Example) -> Example:
        """Return a user's example in the form that the model gets."""
        return example

    def with_answers(
        self, examples: list[Example], answers: list[Answer], labels: tuple[str, ...]
    ) -> list[Any]:
        """Build a model's return value from its answers. `labels` are the model's labels."""
        return answers

    def parse_files(self, files: Sequence[Path], parse: Parse, options: ParseOptions) -> str:
        """The output of the command `parse`. Override it to take several inputs."""
        if len(files) != 1:
            raise BenchmarkError(f"A model of {self.name} takes one file at a time. Name one.")
        return self.parse_file(files[0], parse, options)

    def parse_file(self, file: Path, parse: Parse, options: ParseOptions) -> str:
        """The output for a single input. Override it for an output format of your own."""
        if options.reading or options.output_format:
            raise BenchmarkError(
                f"A model of {self.name} takes no format, no encoding and no columns."
            )
        examples = self.read_input(file)
        return self.format_predictions(examples, parse(examples))

    def check_segmenter(self, folder: Path, task: str) -> None:
        """Refuse the model in `folder`, which does `task`, unless it can segment for this one."""
        raise BenchmarkError(
            f"The model does {self.name}, and takes no segmenter. Leave out --segmenter."
        )

    def segmented(self, examples: list[Example], segment: Parse) -> list[Example]:
        """Return the examples cut into the units that a segmenter finds, if the task takes one."""
        return examples

    # Showing the task in tables and commands.

    @property
    def template(self) -> Path:
        """The parser that `parsers new` writes, with ${class_name} and ${task} to fill in."""
        return self.folder / "parser.py.template"

    @cached_property
    def references(self) -> References:
        """Other people's published scores."""
        return References.read(self.folder, self.name)

    def short_name(self, name: str) -> str:
        """Return the name by which sentences refer to a metric of the reference scores."""
        return self.metrics.get(name, name.upper())

    def describe_labels(self, examples: Sequence[Example]) -> str:
        """Return a sentence on what was scored, if gold data can be labelled in several ways."""
        return ""

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        """Return a row of the terminal's table for each metric, in the order of `metrics`."""
        return [
            {"score": title, **scores.counts[metric], "value": scores.metrics[metric]}
            for metric, title in self.metrics.items()
        ]

    def answer_rows(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> list[dict[str, Any]]:
        """Return a table row for each gold or predicted link, for error analysis."""
        raise BenchmarkError(f"The task {self.name} has no links to list. Filter by another task.")
