"""The parts of the Judge step."""
