"""Giving an object a role, and taking it away. Each module lists the roles that it describes in `ROLES`."""
