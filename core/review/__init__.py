"""The review state of one document, computed from its action log. This package contains no SQL."""
