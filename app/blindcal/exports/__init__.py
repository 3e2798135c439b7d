"""A run's labels, verdicts and replies as files."""
