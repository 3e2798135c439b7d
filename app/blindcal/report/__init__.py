"""Turns findings into `report.json`, `report.html` and words. It computes nothing."""
