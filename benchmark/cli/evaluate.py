"""`evaluate`: how well a model does on a user's own export."""

import json
import logging
from typing import Annotated

import typer

from benchmark.api import evaluate as api
from benchmark.api.parse import SavedModel
from benchmark.cli import options
from benchmark.data.readers import ReadOptions
from benchmark.models.names import BUNDLED_MODEL, model_folder
from benchmark.runtime.devices import AUTO

log = logging.getLogger(__name__)


def evaluate(
    file: Annotated[str, typer.Argument(help="An export, a labelled file, or CORPUS:SPLIT.")],
    model: options.ModelOption = None,
    task: Annotated[str | None, options.option("T", "Default: the model's.")] = None,
    labels: options.LabelsOption = None,
    label_map: options.LabelMap = None,
    as_json: options.AsJson = False,
    device: options.Device = AUTO,
    trust_code: options.TrustCode = False,
    input_format: options.InputFormat = None,
    input_encoding: options.InputEncoding = None,
    columns: options.Columns = None,
    heads_from: options.HeadsFrom = 0,
    fields: options.Fields = None,
    date_order: options.DateOrder = None,
) -> None:
    """Score a model and the baselines on the threads or replies that a chat states."""
    named = options.parse_fields(fields)
    reading = ReadOptions(
        input_format, input_encoding, columns, heads_from, named, False, date_order, labels
    )
    saved = SavedModel(model_folder(model or BUNDLED_MODEL), device, trust_code)
    found = api.evaluate(file, saved, task, reading, label_map)
    if as_json and found.unscored_labels:
        log.warning("%s", found.unscored_labels)
    print(json.dumps(found.to_dict(), indent=1) if as_json else found.table().terminal())
