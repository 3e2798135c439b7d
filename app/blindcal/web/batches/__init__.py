"""The pages of a study's batches."""
