"""Prompt versions, the final test on the held-out set, and drift checks."""
