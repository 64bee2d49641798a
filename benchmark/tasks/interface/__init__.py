"""These modules hold the parts of `Task`. The class in `base.py` joins them."""
