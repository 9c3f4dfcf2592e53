"""Relations between entities, derived from events."""
