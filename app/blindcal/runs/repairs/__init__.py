"""Gets a run's judges going again after an error, or after replies that cannot be read."""
