"""Exporting a project as gold or as a draft, and deciding whether an earlier export may be replaced."""
