"""What `import blindcal` offers. The commands call the same code."""
