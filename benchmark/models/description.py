"""A saved model's description: `training.json` for programs, and a model card for people."""

import json
from pathlib import Path

from pydantic import BaseModel

from benchmark.data.json_text import read_json_values
from benchmark.errors import BenchmarkError
from benchmark.files import as_json, digest_file, digest_json, digest_text_file, write_atomically
from benchmark.output.text import duration, escape, paragraphs, table
from benchmark.results.record import Experiment, Training, TrainingCorpus, read_versioned
from benchmark.tasks import get_task

FORMAT_VERSION = 1
#: Inside a model's folder: what the parser saved, and what the harness adds.
PARSER_FOLDER = "parser"
CODE_FOLDER = "code"
DESCRIPTION_FILE = "training.json"
DEV_PREDICTIONS_FILE = "dev.predictions"
CARD_FILE = "README.md"
#: The fingerprints of the examples that made the model, by split. A model may lack it.
SEEN_FILE = "seen.json"
MODEL_PARTS = (
    *(PARSER_FOLDER, CODE_FOLDER, DESCRIPTION_FILE),
    *(DEV_PREDICTIONS_FILE, CARD_FILE, SEEN_FILE),
)
_TEXT_SUFFIXES = (".json", ".txt", ".md", ".csv", ".tsv", ".toml", ".yaml", ".py")
_WORDS = {
    True: " It holds words of its training data, which can include people's names.",
    None: " It may hold words of its training data, as its parser does not say.",
    False: "",
}


class Description(BaseModel):
    """The content of DESCRIPTION_FILE."""

    format_version: int = FORMAT_VERSION
    experiment: Experiment
    training: Training
    corpora: list[TrainingCorpus] = []
    labels: list[str] = []
    dev_scores: dict[str, float] = {}
    #: For a parser that is not installed: its file, inside CODE_FOLDER.
    code_file: str | None = None
    #: If set, the parser's modules come from CODE_FOLDER and from these folders inside it.
    code_folders: list[str] | None = None
    #: The value of `--precision`. None means bf16 on a GPU, and fp32 on a CPU.
    precision: str | None = None
    #: Whether the parser's files hold words of the training corpus; None if they may.
    holds_words: bool | None = None
    #: The digest of each of the model's other files. None if the description does not list them.
    files: dict[str, str] | None = None

    @property
    def all_corpora(self) -> list[TrainingCorpus]:
        """The training corpora of the starting model, followed by this model's."""
        return [*(self.experiment.init.corpora if self.experiment.init else ()), *self.corpora]

    def write(self, folder: Path, card: str | None = None) -> None:
        """Write the model card and the description. Call this after all other files are written."""
        write_atomically(folder / CARD_FILE, card or self.card())
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
        names = {path.relative_to(folder).as_posix(): path for path in paths}
        self.files = {n: digest_model_file(p) for n, p in names.items() if n != DESCRIPTION_FILE}
        write_atomically(folder / DESCRIPTION_FILE, json.dumps(as_json(self), indent=1) + "\n")

    def check_files(self, folder: Path) -> None:
        """Refuse a model whose files have changed. Damaged weights often load without error."""
        for name, digest in (self.files or {}).items():
            path = folder / name
            is_data = name.startswith(f"{CODE_FOLDER}/") and path.suffix != ".py"
            if (is_data or name.startswith(f"{PARSER_FOLDER}/")) and not (
                path.is_file() and digest_model_file(path) == digest
            ):
                fault = "is damaged or was edited" if path.exists() else "is missing"
                raise BenchmarkError(
                    f"{path} {fault}. Copy the whole model again, or train it again."
                )

    def card(self) -> str:
        """Return the model card, a short Markdown page."""
        experiment, task = self.experiment, get_task(self.experiment.task)
        corpora = [
            [
                *map(escape, (corpus.name, corpus.licence, corpus.citation)),
                f"{corpus.train_size:,}",
                f"{corpus.dev_size:,}",
            ]
            for corpus in self.all_corpora
        ]
        headers = ["Corpus", "Licence", "Cite", f"Training {task.examples}", "Dev"]
        scores = [[task.metrics[key], f"{score:.1f}"] for key, score in self.dev_scores.items()]
        encoder = f" It builds on {escape(experiment.encoder.name)}." if experiment.encoder else ""
        held_out = " and ".join(map(escape, experiment.held_out))
        held_out = held_out and f" For {held_out}, dev is a held-out part of the training file."
        advice = "Dev also chose the model, so expect less on new data, and far less in another"
        on_dev: list[str] = []
        if scores:
            on_dev = [table(["On dev", "Score"], scores), f"{advice} domain.{held_out}"]
        start = experiment.init and (
            f"It was fine-tuned from a model that was trained on {escape(experiment.init.train)} "
            f"(digest {experiment.init.digest[:8]}). That model's corpora come first below."
        )
        recut = experiment.resegmented and (
            f"It also trained on {experiment.resegmented.size:,} resegmented copies of its "
            f"{task.examples}, in which messages are split into clauses, or clauses merged."
        )
        page = paragraphs(
            f"# {escape(experiment.parser)}, trained on {escape(experiment.train)}",
            f"{task.title} with discourse-bench: `discourse-bench {task.usage}`. Profile "
            f"{escape(experiment.profile.name)}, seed {experiment.seed}, "
            f"{duration(self.training.wall_seconds)} of training.{encoder}",
            start or "",
            recut or "",
            table(headers, corpora, text_columns=3),
            "Check those licences, and any encoder's, before you use or share the model."
            + _WORDS[self.holds_words],
            *on_dev,
        )
        return page + "\n"


def digest_parser_files(folder: Path) -> str:
    """Return a digest of the files that a model's parser saved, wherever the model lies."""
    paths = sorted(path for path in (folder / PARSER_FOLDER).rglob("*") if path.is_file())
    visible = (path for path in paths if not path.name.startswith("."))
    return digest_json({p.relative_to(folder).as_posix(): digest_model_file(p) for p in visible})


def read_seen(folder: Path | None) -> dict[str, list[str]]:
    """The content of a model's SEEN_FILE; empty if it has none."""
    path = folder and folder / SEEN_FILE
    return dict(read_json_values(path)[0]) if path and path.is_file() else {}


def digest_model_file(path: Path) -> str:
    """Return a file's digest, ignoring line endings in text, which version control may change."""
    return digest_text_file(path) if path.suffix in _TEXT_SUFFIXES else digest_file(path)


def read_description(folder: Path) -> Description:
    """Read a model's description, in the current or any earlier format version."""
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        below = sorted(folder.glob(f"**/{DESCRIPTION_FILE}")) if folder.is_dir() else []
        hint = f"One is {below[0].parent}." if below else "Name a folder that `train` wrote."
        raise BenchmarkError(f"{folder} is not a model: it has no {DESCRIPTION_FILE}. {hint}")
    return read_versioned(path, Description, "model", FORMAT_VERSION, "Copy or train it again.")
