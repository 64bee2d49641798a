"""The leaderboard in formats other than Markdown."""
