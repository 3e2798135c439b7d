"""The pages for improving a judge."""
