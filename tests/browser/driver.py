"""Starts the app in a subprocess, and drives the editor in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import expect, sync_playwright
from sample_documents import ROOT

from eventnest.core.store.location import LOCATION_VARIABLE

DEFAULT_TIMEOUT_MS = 30_000
MODEL_LOAD_TIMEOUT_MS = 120_000
_STARTUP_TIMEOUT_SECONDS = 60

expect.set_options(timeout=DEFAULT_TIMEOUT_MS)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """The app on a free loopback port: `eventnest serve` with `serve_options`, else `streamlit run`."""

    def __init__(self, database, *serve_options, python=sys.executable):
        self.database, self.serve_options, self.python = database, serve_options, python
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def _build_command(self):
        if self.serve_options:
            return ["eventnest", "serve", f"--port={self.port}", *self.serve_options]
        script = ROOT / "app/main.py"
        return ["streamlit", "run", script, f"--server.port={self.port}", "--server.headless=true"]

    def start(self):
        self.process = subprocess.Popen(
            [self.python, "-m", *self._build_command()],
            cwd=self.database.parent,
            env=os.environ | {LOCATION_VARIABLE: str(self.database)},
        )
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            try:
                build_opener(ProxyHandler({})).open(f"{self.url}/_stcore/health", timeout=5).close()
                return self
            except OSError:
                assert self.process.poll() is None, f"the app exited with status {self.process.returncode}"
                time.sleep(0.1)
        self.kill()
        raise TimeoutError(f"the app did not start within {_STARTUP_TIMEOUT_SECONDS} seconds")

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


@contextmanager
def launch_chromium():
    """Launch $CHROMIUM, else the Chromium on the PATH, else the one that Playwright installed."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    offline_flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=offline_flags)
        yield browser
        browser.close()


class CuratorDriver:
    """Drives the editor in one tab. `input_count` counts its clicks, drags and key presses."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.input_count = 0

    def open_document(self, project, document_id):
        self.page.goto(f"{self.server.url}/?project={project.id}&document={document_id}")
        return self.wait_until_ready()

    def wait_until_ready(self):
        expect(self.page.locator(".editor .row.current")).to_be_visible(timeout=MODEL_LOAD_TIMEOUT_MS)
        return self

    def wait_until_saved(self):
        expect(self.page.locator(".editor [role=status]")).to_have_text(
            "Saved", timeout=MODEL_LOAD_TIMEOUT_MS
        )

    def navigate_to(self, page_title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=page_title).click()

    def upload_files(self, *paths):
        self.navigate_to("Documents")
        self.page.locator("input[type=file]").set_input_files(paths)
        expect(self.page.get_by_text(paths[-1].name, exact=True)).to_be_visible()
        self.page.get_by_role("button", name="Add", exact=True).click()

    def capture_download(self, trigger):
        """Call `trigger`, and return the download that it starts."""
        with self.page.expect_download() as download:
            trigger()
        return download.value

    @property
    def dialog(self):
        return self.page.locator(".editor dialog")

    def locate_word(self, text, index=0):
        matches = self.page.locator(".editor .text").get_by_text(text, exact=True)
        return matches.and_(self.page.locator(".word")).nth(index)

    def locate_label(self, mention_id):
        return self.page.locator(f'[data-mention="{mention_id}"] rect')

    def locate_event(self, event_id):
        return self.page.locator(f'[data-event="{event_id}"]')

    def get_point(self, locator, x_fraction=0.5):
        box = locator.bounding_box()
        return box["x"] + box["width"] * x_fraction, box["y"] + box["height"] / 2

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.input_count += 1

    def click(self, locator, **options):
        locator.click(**options)
        self.input_count += 1

    def click_center(self, locator):
        """Click at the center of `locator`, even if another SVG element covers it."""
        locator.scroll_into_view_if_needed()
        self.page.mouse.click(*self.get_point(locator))
        self.input_count += 1

    def drag(self, source, target, source_fraction=0.5, target_fraction=0.5):
        source.scroll_into_view_if_needed()
        self.page.mouse.move(*self.get_point(source, source_fraction))
        self.page.mouse.down()
        target.scroll_into_view_if_needed()
        self.page.mouse.move(*self.get_point(target, target_fraction), steps=3)
        self.page.mouse.up()
        self.input_count += 1

    def select_event(self, event_id):
        self.click(self.locate_event(event_id).locator(".badge"))

    def choose_option(self, *texts):
        """Click the first menu option that contains all of `texts`."""
        options = self.dialog.get_by_role("option")
        for text in texts:
            options = options.filter(has_text=text)
        self.click(options.first)
