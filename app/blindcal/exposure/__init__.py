"""Owns the record of who has seen judge output or others' labels. It holds no verdict."""
