"""The lab's answer to a slider, once warm: in the kernel, and on the screen of a real JupyterLab.

The browser's figure runs from the key that moves the slider to the frame that shows the answer.
It needs the dev extra and ``chromium``.
"""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import numpy as np
import pandas as pd

import idmodels as idm

MOVES = 10
SIZES = (12, 35, 100)
TIMED_KEY = """async (input) => {
    const panel = input.closest(".idm-lab"), before = panel.dataset.answered;
    const answered = new Promise((done) => {
        const check = () => panel.dataset.answered !== before && done();
        new MutationObserver(check).observe(panel, { attributes: true });
    });
    const start = performance.now();
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    await answered;
    await new Promise(requestAnimationFrame);
    await new Promise(setTimeout); // that frame is painted
    const first = performance.now() - start, root = input.closest(".idm");
    while (root.matches(".idm-rough")) await new Promise(requestAnimationFrame);
    return [first, performance.now() - start];
}"""


def run() -> pd.DataFrame:
    novel, rows = idm.fetch_litbank()[3], []
    for n in SIZES:
        whole = novel.select(range(n))
        text = whole.text[: whole.mentions[-1].characters[1] + 1]
        spans = [m.characters for m in whole.mentions if m.characters[1] <= len(text)]
        markup = idm.Document.from_spans(text, spans).to_markup()
        rows.append((len(spans), *_time_kernel(markup), *_time_browser(markup)))
    columns = [
        "mentions",
        "first, CPU ms",
        "final, CPU ms",
        "first on screen, ms",
        "final on screen, ms",
    ]
    return pd.DataFrame(rows, columns=columns)


def _time_kernel(markup: str) -> Any:
    lab, times = idm.lab(idm.Document.from_markup(markup)), []
    widget = lab.widget
    for move, shift in enumerate(np.linspace(-1, 1, MOVES), start=1):
        start = time.process_time()
        widget.request = {"number": move, "settings": widget.request["settings"] | {"shift": shift}}
        first = time.process_time()
        assert not lab.comparison.settings.quick
        times.append((1000 * (first - start), 1000 * (time.process_time() - first)))
    return np.median(times, axis=0)


def _time_browser(markup: str) -> Any:
    from playwright.sync_api import sync_playwright

    cell = f"import idmodels as idm\nidm.lab(idm.Document.from_markup({markup!r}))"
    with _serve_notebook(cell) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(180_000)
        page.goto(url)
        session = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        page.wait_for_function(f"{session}?.kernelDisplayStatus == 'idle'")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        slider = page.get_by_label("feature weight")
        times = []
        for _ in range(MOVES + 2):
            times.append(slider.evaluate(TIMED_KEY))
            page.wait_for_timeout(1500)  # the lab stores its fallback picture in the notebook
    return np.median(times[2:], axis=0)


@contextmanager
def _serve_notebook(cell: str) -> Iterator[str]:
    """The address of a notebook in a JupyterLab of its own."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], token_hex()
    command = [
        sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1",
        f"--port={port}", "--port-retries=0", f"--IdentityProvider.token={token}",
        "--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    with TemporaryDirectory() as directory:
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(cell)], metadata=kernel
        )
        nbformat.write(notebook, Path(directory, "lab.ipynb"))
        command.append(f"--LabApp.workspaces_dir={directory}")
        log = Path(directory, "log")
        with (
            log.open("wb") as output,
            subprocess.Popen(command, cwd=directory, stderr=output) as server,
        ):
            try:
                while server.poll() is None and b"is running at" not in log.read_bytes():
                    time.sleep(0.2)
                yield f"http://127.0.0.1:{port}/lab/tree/lab.ipynb?token={token}"
            finally:
                server.terminate()
