"""Metrics that compare predicted documents with gold documents."""
