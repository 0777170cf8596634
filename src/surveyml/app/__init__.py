"""The browser app. It holds no statistics: it builds a `Study` and shows the command's report.

The server holds the `Project`, and the page is a function of it (`page.py`). A press in the browser names an
action, which changes the project; the page is then drawn again. So a reload has nothing to lose.
"""

import os
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn

from surveyml.app.desk import Desk
from surveyml.app.guard import LOOPBACK, Guard
from surveyml.app.opening import open_path
from surveyml.app.server import make_app
from surveyml.errors import InputError
from surveyml.render import pictures


def serve(file: str | None = None, port: int | None = None, browser: bool = True) -> None:
    """Run until stopped. `file` is data, a results folder or a project, to start with."""
    with (
        _listening(port) as listener,
        tempfile.TemporaryDirectory(prefix="surveyml-") as scratch,
        Desk(Path(scratch)) as desk,
    ):
        pictures.warm_up()
        if file:
            open_path(desk, Path(file).expanduser().absolute())
        guard = Guard(make_app(desk), listener.getsockname()[1], secrets.token_urlsafe(24))
        settings = uvicorn.Config(
            guard, log_level="error", ws="none", lifespan="off", timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(settings)
        for ending in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
            signal.signal(signal.Signals[ending], server.handle_exit)
        print(f"surveyml is at {guard.address}\nPress Ctrl-C here to stop it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[guard.address], daemon=True).start()
        server.run([listener])


def _listening(port: int | None) -> socket.socket:
    if not 0 <= (port or 0) < 2**16:
        raise InputError(f"--port takes a number from 1 to 65535, not {port}.")
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise InputError(
            f"Cannot listen on port {port}: {why}. Choose another --port, or leave it out."
        ) from None
