"""The judges' side of the wall: prompts, calls, replies and verdicts. Never imports `labelling`."""
