"""The list of studies, and a run's pages."""
