"""Turns other tools' exports, and users' own column names, into our tables. Stores nothing."""
