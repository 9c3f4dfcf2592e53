"""HTTP downloads with a timeout, a size limit and retries."""

from collections.abc import Mapping

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry, parse_url

from eventnest.core.errors import RemoteError
from eventnest.core.limits import MAX_DOWNLOAD_BYTES, MB

# For connecting, and for each read.
_TIMEOUT_SECONDS = (10, 60)


def download_bytes(url: str, form: Mapping[str, str] | None = None) -> bytes:
    """GET `url`, or POST `form` to it. Status 429 and server errors are retried, honoring Retry-After."""
    retry = Retry(3, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504), allowed_methods=None)
    content = bytearray()
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            response = session.request(
                "POST" if form else "GET", url, data=form, timeout=_TIMEOUT_SECONDS, stream=True
            )
            response.raise_for_status()
            for chunk in response.iter_content(2**16):
                content += chunk
                if len(content) > MAX_DOWNLOAD_BYTES:
                    raise RemoteError(f"{url} is over the limit of {MAX_DOWNLOAD_BYTES // MB} MB")
    except requests.HTTPError as error:
        raise RemoteError(f"{url} returned HTTP {response.status_code} {response.reason}") from error
    except requests.RequestException as error:
        host = parse_url(url).host
        raise RemoteError(f"{host} is unreachable or overloaded ({type(error).__name__})") from error
    return bytes(content)
