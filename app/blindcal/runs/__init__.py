"""A run's state machine, and the steps that coordinate the packages below it."""
