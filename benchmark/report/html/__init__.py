"""The leaderboard as a web page."""
