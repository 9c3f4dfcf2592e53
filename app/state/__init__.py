"""Per-request state: the user, the workspace and the current project."""
