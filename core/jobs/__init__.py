"""Batch jobs that run a pipeline over a corpus."""
