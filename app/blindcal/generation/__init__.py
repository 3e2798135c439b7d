"""The judges' side of the wall: makes a run's calls, and stores replies and verdicts."""
