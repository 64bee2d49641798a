"""The ready parser `molweni`. Load it with `benchmark.load_model("molweni")`."""

from pathlib import Path

FOLDER = Path(__file__).with_name("model")
