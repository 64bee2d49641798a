"""Messages a second of `Model.parse`, in whichever version of the project is on the path.

The arguments are a model's folder, a JSON file of (speaker, text) pairs, and how many to parse.
"""

import json
import re
import sys
import time
from pathlib import Path

import benchmark

model, messages = (
    benchmark.load_model(sys.argv[1], "cpu"),
    json.loads(Path(sys.argv[2]).read_text()),
)
chat = [tuple(messages[n % len(messages)]) for n in range(int(sys.argv[3]))]
model.parse(chat[:20])
start = time.process_time()
model.parse(chat)
rate = len(chat) / (time.process_time() - start)
# Linux counts the parent's peak in getrusage.
status = Path("/proc/self/status")
peak = re.search(r"VmHWM:\s*(\d+)", status.read_text())[1] if status.exists() else "nan"
print(json.dumps([rate, float(peak) / 1024]))
