"""Studies, and their items and questions as stored. Knows nothing of judges or labels.

May import `config` and below.
"""
