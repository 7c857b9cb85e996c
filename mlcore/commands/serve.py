"""Starting the dashboard's server, and a browser on it."""

import os
import re
import socket
import threading
import time
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from mlcore.runs.storage.home import claim, home_folder
from mlcore.support.allocator import give_back_freed_memory
from mlcore.support.dashboard_root import DASHBOARD_ROOT
from mlcore.support.errors import DataError
from mlcore.support.garbage import without_collecting
from mlcore.support.limits import SharedLimits
from mlcore.support.messages import quoted

USUAL_PORT = 8501
SHARED_UPLOAD_MEGABYTES = 50


def serve(arguments: Namespace) -> None:
    """Serve until interrupted. The pages find their options in the environment."""
    with without_collecting():
        from streamlit.web import cli

    host, port = "127.0.0.1" if arguments.host is None else arguments.host, arguments.port
    if port is None:
        with suppress(DataError):
            port = _free_port(host, USUAL_PORT)
    port = _free_port(host, port or 0)
    local = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)
    base = _base_path(arguments.base_path)
    _offer_folders(arguments.home, arguments.data_dir)
    if arguments.host is None:
        # All runs are open to whoever connects, so no web site may pose as this computer.
        os.environ.setdefault("STREAMLIT_SERVER_ALLOWED_HOSTS", "127.0.0.1 localhost")
    else:
        SharedLimits.from_environment()  # The operator hears of a bad value, not a visitor.
        os.environ["RULESCOPE_SHARED"] = "1"
        give_back_freed_memory()
        os.environ.setdefault("STREAMLIT_SERVER_MAX_UPLOAD_SIZE", str(SHARED_UPLOAD_MEGABYTES))
    announcement = local, port, base, not arguments.no_browser
    threading.Thread(target=_announce, args=announcement, daemon=True).start()
    options = {
        "server.address": host,
        "server.port": port,
        "server.baseUrlPath": base,
        "server.headless": True,
        # Streamlit's own welcome may look up this machine's external address.
        "logger.hideWelcomeMessage": True,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    # Calling cli.main itself would turn Ctrl+C into an error of click's.
    with cli.main.make_context("streamlit", ["run", str(DASHBOARD_ROOT / "app.py"), *flags]) as run:
        cli.main.invoke(run)


def _offer_folders(home: str | None, data_dir: str | None) -> None:
    if data_dir is not None:
        if not Path(data_dir).is_dir():
            raise DataError(f"--data-dir must be a folder, but {data_dir} is none.")
        os.environ["RULESCOPE_DATA_DIR"] = str(Path(data_dir).resolve())
    if home is not None:
        os.environ["RULESCOPE_HOME"] = str(Path(home).resolve())
    claim(home_folder())


def _base_path(given: str | None) -> str:
    """Return a path such as /rules, or nothing for the root."""
    path = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "") if given is None else given
    path = f"/{path.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", path, re.ASCII):
        raise DataError(f"--base-path must be a plain path, such as /rules, not {quoted(path)}.")
    return path


def _free_port(host: str, port: int) -> int:
    """Check that the port can be listened on. For 0, find one that can."""
    if not 0 <= port < 2**16:
        raise DataError(f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise DataError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from error


def _announce(host: str, port: int, base: str, open_browser: bool) -> None:
    while True:
        with suppress(OSError), socket.create_connection((host, port)):
            break
        time.sleep(0.02)
    url = f"http://[{host}]:{port}{base}" if ":" in host else f"http://{host}:{port}{base}"
    print(f"rulescope is at {url} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(url)
