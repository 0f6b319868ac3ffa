"""One headless Chromium, and one JupyterLab on loopback, for the tests that drive widgets."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest

TIMEOUT_SECONDS = 120  # a first cell may have to compile kernels on a busy machine
SESSION = "jupyterapp?.shell.currentWidget?.sessionContext"
QUIET_LAB = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if chromium is None:
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_SECONDS * 1000 / 3)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def open_page(browser):
    """Open a page. Leaving fails on a console error, or a request to anywhere but `origin`."""

    @contextmanager
    def open_context(url, origin=None, **options):
        errors = []
        context = browser.new_context(**{"viewport": {"width": 1300, "height": 1000}} | options)
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        allowed = (origin or url, "blob:", "data:")

        def abort_request(route):
            errors.append(f"request for {route.request.url}")
            route.abort()

        context.route(lambda address: not address.startswith(allowed), abort_request)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: m.type == "error" and errors.append(f"{m.text} {m.location}"))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.errors = errors
        try:
            page.goto(url)
            yield page
            assert errors == []
        finally:
            context.close()

    return open_context


@pytest.fixture(scope="session")
def jupyter(browser, tmp_path_factory):
    """A JupyterLab with settings of its own. Gives its folder, its address and its token."""
    directory = tmp_path_factory.mktemp("jupyter")
    variables = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    env = os.environ | {name: str(directory / name) for name in variables}
    env["PATH"] = os.path.dirname(sys.executable) + os.pathsep + env["PATH"]
    env.pop("IDMODELS_STILL", None)
    for plugin, settings in QUIET_LAB.items():
        path = (
            directory
            / f"JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings), encoding="utf-8")
    command = [
        sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1",
        "--port=0", "--expose-app-in-browser", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    log = directory / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=directory, env=env, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while "is running at" not in (displayed := log.read_text(encoding="utf-8")):
            assert server.poll() is None and time.monotonic() < deadline, displayed
            time.sleep(0.2)
        (runtime_file,) = (directory / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        server_info = json.loads(runtime_file.read_text(encoding="utf-8"))
        yield directory, server_info["url"], server_info["token"]
    finally:
        server.terminate()
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()


@pytest.fixture(scope="session")
def open_notebook(jupyter, open_page):
    """Open a notebook in JupyterLab. Given `cells`, it is first written, and then run."""
    directory, url, token = jupyter

    @contextmanager
    def open_context(name, cells=()):
        if cells:
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
            cells = list(map(nbformat.v4.new_code_cell, cells))
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), directory / name)
        with open_page(f"{url}lab/tree/{name}?reset&token={token}", origin=url) as page:
            page.wait_for_function(f"window.{SESSION}?.kernelDisplayStatus == 'idle'")
            if cells:
                page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
            yield page
            errors = len(page.errors)  # a kernel that is shut down may log its lost connection
            page.evaluate(f"{SESSION}.shutdown()")
            del page.errors[errors:]

    return open_context


@pytest.fixture
def open_view(open_page, tmp_path):
    """Save a view as a page and open it, once its picture is drawn."""

    @contextmanager
    def open_context(view, dark=None, **options):
        view.save(tmp_path / "page.html", dark=dark)
        with open_page((tmp_path / "page.html").as_uri(), **options) as page:
            page.locator(".idm-scene text").first.wait_for(state="attached")
            yield page

    return open_context
