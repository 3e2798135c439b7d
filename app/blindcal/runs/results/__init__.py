"""Gathers a run's evidence, and builds, keeps and serves its reports."""
