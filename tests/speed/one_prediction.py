"""Seconds to parse a corpus's dev split, in whichever version of the project is on the path.

The arguments are a model's folder, the corpus, and the precisions. The first release ignores those.
"""

import json
import sys
import time

from benchmark.data.manifest import get_corpus
from benchmark.data.splits import load_split

import benchmark

ROUNDS = 3

folder, corpus, *precisions = sys.argv[1:]
parser = benchmark.load_model(folder, "cpu").parser
dev = [benchmark.Dialogue(one.id, one.units) for one in load_split(get_corpus(corpus), "dev")]
seconds = {}
for precision in precisions * ROUNDS:
    parser.context.precision = precision
    start = time.process_time()
    parser.predict(dev)
    used = getattr(parser.context, "precision_used", "fp32")
    seconds.setdefault(used, []).append(time.process_time() - start)
print(json.dumps({used: min(times) for used, times in seconds.items()}))
