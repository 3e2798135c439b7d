"""Each module here reads one tool's files, and names its `Tool` as `TOOL`."""
