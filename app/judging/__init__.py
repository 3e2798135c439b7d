"""The judges' side of the wall: prompts, calls, replies and verdicts.

May import `exposure` and below, never `labelling`.
"""
