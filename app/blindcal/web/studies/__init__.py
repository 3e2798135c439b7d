"""A study's pages, and the audit of one table."""
