"""Downloads that are checked against their checksums, and tried again when a server is busy."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import sleep

import pooch
from requests import RequestException
from tqdm import tqdm

RETRY_DELAYS = (1, 2, 4, 8, 16)  # seconds before each new try
MAX_RETRY_DELAY = 120  # a server that asks for more is not waited for
_RETRY_STATUSES = (408, 429, 500, 502, 503, 504)


def download_files(url: str, checksums: dict[str, str], directory: Path) -> list[Path]:
    """The files in `directory`. Those that are missing or damaged come from under `url`."""
    store = pooch.create(directory, f"{url}/", registry=checksums)
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("ERROR")  # one progress bar in place of a line for each file
    try:
        with ThreadPoolExecutor(4) as pool:
            paths = pool.map(lambda file: _fetch_with_retries(store, file), checksums)
            return list(tqdm(paths, directory.name, len(checksums), False, disable=None, delay=1))
    finally:
        logger.setLevel(level)


def _fetch_with_retries(store: pooch.Pooch, file: str) -> Path:
    for attempt, wait in enumerate(RETRY_DELAYS):
        try:
            return Path(store.fetch(file, _copy_permissions))
        except RequestException as error:
            status, retry_after = _parse_response(error)
            busy = status in _RETRY_STATUSES and retry_after <= MAX_RETRY_DELAY
            is_disconnected = not status and attempt < 2
            if not (busy or is_disconnected):
                raise
            # A class starts together, and should not come back together.
            sleep(retry_after + wait * random.uniform(0.5, 1.5))
    return Path(store.fetch(file, _copy_permissions))


def _copy_permissions(file: str, action: str, store: pooch.Pooch) -> str:
    """Give a new file its directory's read and write permissions. pooch leaves it at mode 0600."""
    if action != "fetch":
        Path(file).chmod(Path(store.abspath).stat().st_mode & 0o666)
    return file


def _parse_response(error: RequestException) -> tuple[int, int]:
    """The server's status, and the seconds of its Retry-After. Each is 0 if there is none."""
    if error.response is None:
        return 0, 0
    retry_after = error.response.headers.get("Retry-After", "")
    return error.response.status_code, int(retry_after) if retry_after.isdecimal() else 0


def describe_failure(error: Exception, url: str, directory: Path) -> str:
    """Why a download failed, and what to do."""
    if not isinstance(error, RequestException):
        file = Path(getattr(error, "filename", None) or directory)
        if isinstance(error, PermissionError) and os.path.isfile(file):
            return f"{file} cannot be read. Its owner can share it with: chmod -R a+rX {directory}"
        if isinstance(error, OSError):
            return f"{directory} cannot be written. Set IDMODELS_DATA to a directory that can."
        return f"a file from {url} had the wrong checksum and was discarded. Try another network."
    status, retry_after = _parse_response(error)
    later = f"in {retry_after // 60 + 1} minutes" if retry_after > 60 else "in a few minutes"
    if status == 429:
        cause = (
            "answered 429: too many downloads came from your network, as when a class starts "
            f"together. The files fetched so far are kept. Try again {later}"
        )
    elif status:
        remedy = f"again {later}" if status in _RETRY_STATUSES else "another network"
        cause = f"answered {status}. Try {remedy}"
    else:
        cause = "cannot be reached. If you are offline, connect and try again"
    return (
        f"{url} {cause}, or copy the files into {directory}, or set IDMODELS_DATA to a "
        "directory that has them. idmodels.stories() needs no download."
    )
