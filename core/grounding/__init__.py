"""Lexicons that map entity names to database identifiers."""
