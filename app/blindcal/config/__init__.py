"""One typed model behind the YAML file and the wizard."""
