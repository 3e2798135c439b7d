"""Backups, and deleting a study."""
