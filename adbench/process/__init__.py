"""One process within its limits: the supervisor, the fork server, and what was observed."""
