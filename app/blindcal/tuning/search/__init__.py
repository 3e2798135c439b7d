"""Searches for a better prompt with gepa. `plan`, `control` and `runner` are its public face."""
