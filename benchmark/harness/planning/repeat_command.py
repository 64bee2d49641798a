"""The command that repeats a result. It holds no absolute path."""

import json
import shlex

from benchmark.files import portable
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.parsers import ConfiguredParser
from benchmark.results.record import Experiment
from benchmark.runtime.devices import AUTO
from benchmark.tasks import Catalogue
from benchmark.tasks.labels import label_map_option
from benchmark.tasks.registry import unless_default

PROGRAM = ("python", "-m", "benchmark")


def repeat_command(
    config: RunConfig,
    parser: ConfiguredParser,
    experiment: Experiment,
    test: str,
    catalogue: Catalogue,
) -> str:
    """A shell command for one training corpus, test corpus and seed."""
    source = parser.source
    file = "FILE.py" if source.local_class else source.file and portable(str(source.file))
    reference = f"{file}:{source.attribute}" if file else source.name
    words = [*PROGRAM, "run", "--parser", reference]
    words += unless_default(experiment.task, "--task")
    words += ["--profile", portable(config.profile)]
    words += ["--train", catalogue.reference(experiment.train)]
    words += ["--dev-only"] if config.dev_only else ["--test", catalogue.reference(test)]
    if config.folds:
        words += ["--folds", str(config.folds)]
    words += ["--seed", str(experiment.seed)]
    if config.encoder and experiment.encoder:
        words += ["--encoder", portable(config.encoder)]
    if config.no_speakers:
        words.append("--no-speakers")
    if "resegment" in experiment.variant and config.resegment is not None:
        words.append("--resegment" if config.resegment else "--no-resegment")
    if config.init:
        words += ["--init", portable(str(config.init))]
    if experiment.shots:
        words += ["--shots", str(experiment.shots.count)]
    words += label_map_option(config.label_map)
    if config.precision != AUTO:
        words += ["--precision", config.precision]
    for key, value in parser.changed.items():
        if key in parser.files:
            text = portable(str(parser.files[key]))
        else:
            text = value if isinstance(value, str) else json.dumps(value)
        words += ["--set", f"{source.name}.{key}={text}"]
    return shlex.join(words)
