"""The pages of a run, and what an admin can do to it."""
