"""This part of a task reads its corpora, and describes their examples to the harness."""

import inspect
import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic_core import to_jsonable_python

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus, read_manifest
from benchmark.data.link_checks import name_example
from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json

Example = TypeVar("Example")


class MaskedTextError(BenchmarkError):
    """A corpus withholds its text for reasons of licence, so scores on it would mean nothing."""


class Examples(ABC, Generic[Example]):
    """This part of a task handles examples. A subclass must write `read_gold` and `hide_gold`."""

    name: str
    example_type: type = object
    #: What the task's examples are called, in the plural.
    examples = "examples"
    #: The suffixes of the task's own formats, best first. Without any, it reads JSON or tables.
    layers: tuple[str, ...] = ()
    #: If set, `data audit` calls it with a corpus, in place of the checks that fit any task.
    audit: Callable[..., list[Any]] | None = None
    #: Sentences on where to find the corpora's licences, and on how to restore masked text.
    licence_advice = unmasking_advice = ""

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
