"""Disables the only outbound request that Streamlit's settings cannot turn off."""

from streamlit import net_util


def skip_address_lookups() -> None:
    """Stop Streamlit from looking up this machine's IP addresses.

    It does so, through an external service, to check the origin of a cross-origin request. That is
    unnecessary, because `eventnest serve` lists the allowed host names.
    """
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
