"""Waiting for a condition that another process makes true."""

import time


def wait_until(condition, *, page=None, timeout_seconds=30):
    """Poll `condition` until it is true. Pass the `page` in a browser test, so that it handles events."""
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {timeout_seconds} seconds"
        if page:
            page.wait_for_timeout(50)
        else:
            time.sleep(0.05)
