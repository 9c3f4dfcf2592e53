"""The command line interface."""

from eventnest.app.cli.main import main

__all__ = ["main"]
