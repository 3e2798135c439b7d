"""Reads users' tables, and keeps copies of them. Imports no other package.

May import no other package.
"""
