"""The state machine, and the only package that coordinates the others."""
