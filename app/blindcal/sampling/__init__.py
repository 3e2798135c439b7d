"""Draws the sample, and keeps its strata and weights. Labelling gets bare item ids only."""
