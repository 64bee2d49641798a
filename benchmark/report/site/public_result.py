"""A result as `publish` stores it: scored again, and without what is private."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from benchmark.files import read_unpacked, write_atomically
from benchmark.results.privacy import shareable
from benchmark.results.record import Record
from benchmark.results.rescoring import GoldCache, score_answers
from benchmark.results.store import ResultFiles, predictions_beside
from benchmark.results.unknown_labels import anonymous_answers, quoting_labels
from benchmark.tasks import get_task


@dataclass(frozen=True)
class PublicResult:
    """A shareable record, whose `location` is still that of its source."""

    record: Record
    #: The content of its predictions file, if it differs from the source's.
    predictions: bytes | None = None

    def write(self, files: ResultFiles) -> None:
        """Store the record and its predictions in `files`."""
        record = self.record
        assert record.location is not None
        if record.predictions is None:
            record.write(files.failure)
            return
        content = self.predictions or read_unpacked(predictions_beside(record, record.location))
        write_atomically(files.folder / Path(record.predictions.file).name, content)
        files.packed_predictions.unlink(missing_ok=True)
        record.write(files.record)
        files.failure.unlink(missing_ok=True)


def public_result(record: Record, gold: GoldCache) -> PublicResult:
    """The public form of a stored record, after rescoring has confirmed what it claims."""
    assert record.location is not None
    if record.predictions is None:
        return PublicResult(shareable(record))
    checked = gold.rescored(record, record.location)
    if not quoting_labels(checked.unmapped_labels):
        return PublicResult(shareable(checked))
    task, examples = get_task(record.task), gold.examples(record)
    answers = anonymous_answers(task, examples, gold.answers(record))
    content = task.format_predictions(examples, answers).encode()
    renamed = score_answers(checked, answers, gold.partition(record))
    digest = hashlib.sha256(content).hexdigest()
    renamed.predictions = record.predictions.model_copy(update={"sha256": digest})
    return PublicResult(shareable(renamed), content)
