"""Backup and restore. A backup is an SQLite database with one project, so migrations apply to it too."""
