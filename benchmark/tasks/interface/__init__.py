"""The parts of `Task`, by who needs them. Each builds on the one before; `base.py` joins them."""
