import socket

from streamlit.web.server.server_util import is_url_from_allowed_origins

from eventnest.app.server.offline import skip_address_lookups


def test_a_foreign_origin_is_rejected_without_a_network_request(monkeypatch):
    calls = []

    def record_and_fail(*arguments, **_):
        calls.append(arguments)
        raise OSError("no network in this test")

    monkeypatch.setattr(socket, "socket", record_and_fail)
    monkeypatch.setattr(socket, "getaddrinfo", record_and_fail)
    skip_address_lookups()
    assert not is_url_from_allowed_origins("https://elsewhere.invalid")
    assert calls == []
