"""Studies, and their items and questions as stored. Knows nothing of judges or labels."""
