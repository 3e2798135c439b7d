"""The HTTP API. Its views are as thin as the pages', over the same runs."""
