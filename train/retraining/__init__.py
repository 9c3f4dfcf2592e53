"""Retraining a project's models on its finished text, in rounds."""
