"""What an item is, and the part of it that people and judges are shown."""
