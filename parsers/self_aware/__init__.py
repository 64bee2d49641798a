"""Wang et al. (2021): a graph network whose edges have states, taught by one that sees gold."""
