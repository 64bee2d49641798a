"""Our own parser: one encoder pass per dialogue, and a small network over pairs of units."""
