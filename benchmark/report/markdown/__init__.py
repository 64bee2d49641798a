"""The leaderboard's pages in Markdown."""
