"""A user's Python function: where its code is, and how it is called."""
