"""`parsers check`: tests a parser with the settings of the sample profile."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmark.harness.config import RunConfig
from benchmark.harness.planning.parsers import WrongTaskError, select_parsers
from benchmark.plugins.checks.runner import Result, try_parser
from benchmark.plugins.checks.trial import CheckRequest
from benchmark.plugins.inspection import ImportFailure, InspectionRequest, inspect_parser
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import SAMPLE_PROFILE, load_profile
from benchmark.tasks import DEFAULT_TASK, get_task


def check_parser(
    config: RunConfig, task: str | None, log: Path, report: Callable[[Result], None]
) -> list[Result]:
    """Check the config's parser on `task`, or else on the default task or the parser's first."""
    name = get_task(task or DEFAULT_TASK).name
    sections = {name: load_profile(SAMPLE_PROFILE).for_task(name)}
    try:
        [[parser]] = select_parsers(replace(config, task=name), sections).values()
    except WrongTaskError:
        source = find_parsers(config.parsers[0])[0]
        info = inspect_parser(InspectionRequest(source=source), config.timeout)
        if task or isinstance(info, ImportFailure) or not info.tasks:
            raise
        return check_parser(config, info.tasks[0], log, report)
    settings = parser.settings | parser.files | parser.secrets
    request = CheckRequest(source=parser.source, settings=settings, task=name)
    return try_parser(request, parser.import_failure, config.timeout, log, report)
