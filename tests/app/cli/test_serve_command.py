"""`eventnest serve` validates its options before it starts Streamlit."""

import pytest
from command_line import check_command

pytestmark = pytest.mark.usefixtures("gold_directory")


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        ("--address 0.0.0.0", "needs --team FILE"),
        ("--host curate.example.org", "needs --team FILE"),
        ("--team empty.toml", "lacks redirect_uri"),
        ("--team short.toml", "could be guessed"),
        ("--team good.toml", "has no lead yet"),
    ],
)
def test_an_insecure_or_incomplete_configuration_is_rejected(tmp_path, monkeypatch, options, expected_error):
    monkeypatch.setenv("EVENTNEST_MODE", "")
    keys = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
    for name, value_length in (("empty", 0), ("short", 1), ("good", 32)):
        (tmp_path / f"{name}.toml").write_text(
            "[auth]\n" + "".join(f'{key} = "{"x" * value_length}"\n' for key in keys if value_length)
        )
    assert expected_error in check_command(f"serve {options}", exit_code=1).stderr
