"""Reads users' tables, and keeps copies of them."""
