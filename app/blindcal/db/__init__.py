"""Engines, transactions and migrations. Owns no table."""
