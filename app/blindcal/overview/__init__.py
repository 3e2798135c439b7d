"""Read-only views across runs: progress, the annotators' pace, standings and who may see what."""
