"""Reading: a task's corpora, and what the harness asks about their examples."""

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
    """`read_gold` and `hide_gold` are required."""

    name: str
    example_type: type = object
    #: What its examples are called, in the plural.
    examples = "examples"
    #: The suffixes of its own file formats, the best first. Without any, it reads JSON or tables.
    layers: tuple[str, ...] = ()
    #: If set, `data audit` calls it with a corpus, in place of the checks that fit any task.
    audit: Callable[..., list[Any]] | None = None
    #: Sentences on where its corpora's licences are, and on how to restore masked text.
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
        """`shown`, which `hide_gold` gave, with those fields of `whole` again."""
        return shown

    def for_prediction(self, examples: Sequence[Example], inputs: Sequence[str]) -> list[Example]:
        """The examples without their gold answers, and with these extra fields."""
        shown = list(map(self.hide_gold, examples))
        pairs = zip(shown, examples, strict=True)
        return [self.with_inputs(*pair, inputs) for pair in pairs] if inputs else shown

    @property
    def folder(self) -> Path:
        """Where its class is, and so its `corpora.toml` and its reference scores."""
        return Path(inspect.getfile(type(self))).parent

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

    def held_out_ends(self, examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
        """Train and dev, if dev is to be the ends of long examples and not whole ones."""
        return [], []

    def export(
        self, corpus: Corpus, split: str, by_source: Mapping[str, Sequence[Example]]
    ) -> dict[str, str]:
        """The content of a split's files for `data export`, by name. Test lacks its answers.

        The examples stand under the split whose file holds them. A fold draws on two files.
        """
        examples = [example for part in by_source.values() for example in part]
        shown = list(map(self.hide_gold, examples)) if split == "test" else examples
        return {f"{split}.json": self.format_examples(shown)}

    def format_examples(self, examples: Sequence[Example]) -> str:
        """The content of an exported file."""
        return json.dumps(to_jsonable_python(examples), indent=1) + "\n"

    def refuse_masked(self, examples: Sequence[Example], source: str) -> None:
        """Raise a MaskedTextError if their text is withheld, which in most tasks it never is."""
        return

    def check_examples(self, given: Any) -> list[Example]:
        """The examples as a list, or an error if they are not this task's."""
        examples = list(given) if isinstance(given, Iterable) else None
        if examples is None or not all(isinstance(one, self.example_type) for one in examples):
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

    def hide_speakers(self, example: Example) -> Example:
        """The example with its gold answer, but without who speaks, if it says that."""
        return example

    def recut_copies(self, corpus: Corpus, examples: Sequence[Example]) -> list[Example]:
        """For --resegment: copies of some training examples, with units of another size.

        The examples come in a random order, so any first part of them is a fair sample.
        """
        raise BenchmarkError(f"The task {self.name} has no units to recut. Leave out --resegment.")

    def overlap(self, earlier: Sequence[Example], later: Sequence[Example]) -> tuple[int, int]:
        """How many of `later` repeat one of `earlier`, and how many more nearly do."""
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
