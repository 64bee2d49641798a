"""Tables and pages, which are computed from result records alone."""
