"""Estimates with intervals that respect the sampling design. Pure: arrays in, figures out.

May import no other package.
"""
