"""Sets up a run in the browser, step by step, through the same settings as the YAML file."""
