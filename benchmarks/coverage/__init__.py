"""Simulated studies, run through the product's own estimators and analyses."""
