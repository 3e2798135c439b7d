"""Turns evidence into typed findings: a module or subpackage for each thing that is measured."""
