"""The command that repeats a result. It holds no absolute path."""

import json
import shlex
from pathlib import Path

from benchmark.data.catalogue import JOIN, Catalogue
from benchmark.data.manifest import registered_corpora
from benchmark.harness.devices import AUTO
from benchmark.harness.entrants import Entrant
from benchmark.harness.records import Experiment
from benchmark.harness.request import RunRequest
from benchmark.tasks import DEFAULT_TASK


def repeat_command(
    request: RunRequest, entrant: Entrant, experiment: Experiment, test: str, catalogue: Catalogue
) -> str:
    """A shell command for one cell and seed."""
    source = entrant.source
    parser = f"{portable(str(source.file))}:{source.attribute}" if source.file else source.name
    words = ["python", "-m", "benchmark", "run", "--parser", parser]
    if experiment.task != DEFAULT_TASK:
        words += ["--task", experiment.task]
    words += ["--profile", portable(request.profile)]
    words += ["--train", corpus_reference(experiment.train, catalogue)]
    words += ["--dev-only"] if request.dev_only else ["--test", corpus_reference(test, catalogue)]
    words += ["--seed", str(experiment.seed)]
    if request.encoder and experiment.encoder:
        words += ["--encoder", portable(request.encoder)]
    if request.no_speakers:
        words.append("--no-speakers")
    if request.precision != AUTO:
        words += ["--precision", request.precision]
    for key, value in entrant.changed.items():
        if key in entrant.files:
            text = portable(str(entrant.files[key]))
        else:
            text = value if isinstance(value, str) else json.dumps(value)
        words += ["--set", f"{source.name}.{key}={text}"]
    return shlex.join(words)


def corpus_reference(names: str, catalogue: Catalogue) -> str:
    """What `--corpus` takes for one corpus, or `--train` for several."""

    def reference(name: str) -> str:
        if name not in catalogue.folders:
            return name
        path = portable(catalogue.folders[name].as_posix())
        return f"./{path}" if path in registered_corpora() else path

    return JOIN.join(map(reference, names.split(JOIN)))


def portable(name_or_path: str) -> str:
    """An absolute path relative to the working folder, or else just its last part."""
    path = Path(name_or_path)
    if not path.is_absolute():
        return name_or_path
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
