"""People, roles, invitations and access rules. Knows nothing of judges or labels."""
