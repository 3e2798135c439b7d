"""Draws the sample, and keeps its strata, weights and holdout. Labelling gets bare item ids."""
