"""The practice round: items with an admin's answers, which are kept apart from all labels."""
