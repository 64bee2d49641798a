"""One parser's training, measured in whichever version of the project is the working folder.

It uses only what the first release has too. The argument and the answer are JSON.
"""

import json
import runpy
import sys
import time
from pathlib import Path

import torch
from benchmark.data.manifest import get_corpus
from benchmark.data.splits import load_split
from benchmark.harness.registry import find_parsers

from benchmark import Context

COUNTED_STEPS = 3


def main(parser, settings, encoder, corpus, size, precisions):
    torch.set_num_threads(1)
    ranked = sorted(load_split(get_corpus(corpus), "train"), key=lambda one: len(one.units))
    dialogues = [ranked[int((index + 0.5) * len(ranked) / size)] for index in range(size)]
    parser_class = find_parsers(parser)[0].load()

    def fit(train, precision="fp32", **fields):
        context = Context(locate_encoder=lambda: encoder, **fields)
        context.precision = precision  # the first release ignores it
        parser_class(**settings).fit(train, [], context)
        return getattr(context, "precision_used", "fp32")

    fit(ranked[len(ranked) // 4 :][:1])  # the libraries import much of themselves on first use
    figures = {}
    for precision in precisions:
        start = time.process_time()
        used = fit(dialogues, precision)
        figures[used] = time.process_time() - start
    tools = runpy.run_path(str(Path(__file__).parents[1] / "host_waits.py"))
    tools["batch_as_on_a_gpu"]()
    settings |= {"teacher_epochs": 1} if "teacher_epochs" in settings else {}
    calls, waits = tools["count_steps"](
        lambda progress: fit(dialogues, device=tools["DEVICE"], progress=progress), COUNTED_STEPS
    )
    return figures | {"calls": calls, "waits": sum(waits.values())}


if __name__ == "__main__":
    print(json.dumps(main(**json.loads(sys.argv[1]))))
