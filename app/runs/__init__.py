"""The state machine, and the only package that coordinates the others.

May import all but `cli` and `web`.
"""
