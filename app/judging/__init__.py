"""The judges' side of the wall: prompts, calls, replies and verdicts. Never imports `labelling`.

May import `exposure` and below, never `labelling`.
"""
