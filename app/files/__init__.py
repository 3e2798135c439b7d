"""Reads users' tables, and keeps copies of them.

May import no other package.
"""
