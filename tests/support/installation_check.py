"""The smoke test that scripts/check-install runs. The argument is the Python of the installed copy."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
from driver import CuratorDriver, Server, launch_chromium
from mock_http import block_external_hosts
from team_server import run_team_server, sign_in


def check_installation(python, directory, browser):
    (directory / "a.txt").write_text("IL-4 induces phosphorylation of STAT6.")
    subprocess.run([python, "-m", "eventnest", "extract", "a.txt", "-o", "out"], cwd=directory, check=True)
    assert "Phosphorylation" in (directory / "out/a.a2").read_text()
    with Server(directory / "a.db", "--db", directory / "a.db", python=python) as server:
        page = browser.new_page()
        page.goto(server.url)
        CuratorDriver(page, server).wait_until_ready().press("Enter")
        CuratorDriver(page, server).wait_until_saved()
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
        config_paths = (
            Path(python).parents[1].glob("lib/*/site-packages/eventnest/app/.streamlit/config.toml")
        )
        assert "gatherUsageStats = false" in next(config_paths).read_text()
    # The dev extra pins Authlib for the mock provider, so only this environment has its latest release.
    subprocess.run(
        [python, "-m", "eventnest", "people", "--db", directory / "a.db", "--lead", "lead@example.org"],
        check=True,
    )
    with run_team_server(directory / "a.db", python) as server:
        sign_in(browser.new_page(), server, "lead@example.org").wait_until_ready()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        block_external_hosts() as environment,
        launch_chromium() as browser,
    ):
        os.environ.update(
            environment,
            PYTHONPATH="",
            PYTHONDONTWRITEBYTECODE="",
            HF_HOME=temporary_directory,
            STREAMLIT_SERVER_HEADLESS="true",
        )
        check_installation(sys.argv[1], Path(temporary_directory), browser)
    print("The installed copy works.")
