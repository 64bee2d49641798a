"""A published leaderboard: its pages, adding results to it, and verifying it."""
