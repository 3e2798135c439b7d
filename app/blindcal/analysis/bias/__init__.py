"""Whether a judge favours position, length, formatting or its own model family."""
