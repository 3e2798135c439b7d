"""Signing in, joining, and managing people."""
