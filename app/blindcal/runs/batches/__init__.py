"""Batches: later items that a calibrated judge labels, to follow a rate over time."""
