"""Compares the systems that wrote the answers of pairs."""
