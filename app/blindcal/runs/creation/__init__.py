"""From a config and its files to a stored run, with every check that comes first."""
