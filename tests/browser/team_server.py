"""A team server, and a local OIDC provider that accepts any email address."""

import json
import re
import secrets
import socket
import sys
import time
from contextlib import contextmanager, suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.request import ProxyHandler, Request, build_opener

from driver import CuratorDriver, Server
from flask import request
from oidc_provider_mock import run_server_in_thread


def remove_stylesheet(response):
    """The provider's pages link to a stylesheet on the internet."""
    response.set_data(re.sub(rb"<link[^>]*>", b"", response.get_data()))
    return response


@contextmanager
def run_team_server(database, python=sys.executable):
    """Yield the server. Its provider responds with status 500 to each path in `server.failing_paths`."""
    config_path = database.with_name("team.toml")
    server = Server(database, "--team", config_path, python=python)
    server.cookies_by_email = {}
    with run_server_in_thread() as provider:
        server.provider_url, server.failing_paths = f"http://127.0.0.1:{provider.server_port}", set()
        provider.app.before_request(lambda: ("", 500) if request.path in server.failing_paths else None)
        provider.app.after_request(remove_stylesheet)
        config_path.write_text(
            f"""[auth]
            redirect_uri = "{server.url}/oauth2callback"
            cookie_secret = "{secrets.token_hex(32)}"
            client_id = "eventnest"
            client_secret = "test"
            server_metadata_url = "{server.provider_url}/.well-known/openid-configuration"
            """
        )
        with server:
            yield server


@contextmanager
def run_proxy(server):
    """Yield the URL of a reverse proxy that adds X-Forwarded-For, as nginx and Caddy do."""

    class RelayHandler(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as upstream, suppress(OSError):
                peers = {upstream: self.request, self.request: upstream}
                while data := (source := select(peers, [], [])[0][0]).recv(2**16):
                    request_line_end = b" HTTP/1.1\r\nX-Forwarded-For: 192.0.2.1\r\n"
                    peers[source].sendall(
                        data if source is upstream else data.replace(b" HTTP/1.1\r\n", request_line_end, 1)
                    )

    with ThreadingTCPServer(("127.0.0.1", 0), RelayHandler) as proxy:
        proxy.daemon_threads = True
        Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()


def sign_in(page, server, email, **options):
    page.goto(server.url)
    return submit_sign_in(page, server, email, **options)


def restore_sign_in(page, server, email):
    """Give `page` the cookies of an earlier sign-in as `email`, which is faster than signing in again."""
    if email in server.cookies_by_email:
        page.context.add_cookies(server.cookies_by_email[email])
    else:
        sign_in(page, server, email)
        server.cookies_by_email[email] = page.context.cookies()
    return CuratorDriver(page, server)


def submit_sign_in(page, server, email, lifetime_seconds=3600, email_verified=True):
    """Sign in from the page that is shown. The ID token expires after `lifetime_seconds`."""
    page.get_by_role("button", name="Sign in").click()
    page.locator("input[name=sub]").fill(email)
    claims = {"email": email, "email_verified": email_verified, "exp": int(time.time()) + lifetime_seconds}
    url, headers = f"{server.provider_url}/users/{email}", {"Content-Type": "application/json"}
    build_opener(ProxyHandler({})).open(
        Request(url, json.dumps(claims).encode(), headers, method="PUT")
    ).close()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.wait_for_url(f"{server.url}/**")
    return CuratorDriver(page, server)
