"""Engines, transactions and migrations. Owns no table and imports no other package.

May import no other package.
"""
