"""A job on a user's table: its assessment, its forecast and report, and the list to buy."""
