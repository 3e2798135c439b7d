"""The result files of evaluation tools. Each tool is one module in `tools/`."""
