import pytest

from eventnest.app.server.mode import resolve_mode


@pytest.mark.parametrize("address", [None, "", "0.0.0.0", "::", "192.0.2.1", "example.org", "unix:///tmp/a"])
def test_a_non_loopback_address_requires_sign_in(address):
    assert (resolve_mode(address), resolve_mode("::1"), resolve_mode("127.0.0.1")) == ("team", "solo", "solo")
