"""Formatting counts in singular or plural."""


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_skipped_note(count: int, total: str = "") -> str:
    """Return the clause that reports `count` skipped items, of `total` if given, or "" for none."""
    subject = f"{count:,} of {total}" if total else f"{count:,}"
    return f"; {subject} {'was' if count == 1 else 'were'} already there" if count else ""
