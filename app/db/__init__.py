"""Engines, transactions and migrations. Owns no table.

May import no other package.
"""
