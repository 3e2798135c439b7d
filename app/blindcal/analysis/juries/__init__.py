"""Juries: their members' votes, the fit on human labels, and what a report says of it."""
