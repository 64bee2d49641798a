"""The ready parser `stac`. Load it with `benchmark.load_model("stac")`."""

from pathlib import Path

FOLDER = Path(__file__).with_name("model")
