"""Estimates with intervals that respect the sampling design. Pure: arrays in, figures out."""
