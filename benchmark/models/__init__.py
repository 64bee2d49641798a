"""Trained models as folders that stand alone: making, describing and using them."""
