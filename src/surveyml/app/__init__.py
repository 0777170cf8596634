"""The browser app. It holds no statistics: it builds a `Study` and shows the command's report."""

import os
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn
from threadpoolctl import threadpool_limits

from surveyml.app.dataset import check_openable
from surveyml.app.guard import LOOPBACK, Guard
from surveyml.app.page import make_app
from surveyml.errors import InputError


def serve(file: str | None = None, port: int | None = None, browser: bool = True) -> None:
    """Run until stopped. Each new tab starts with `file`, which is data or a results folder."""
    start = Path(file).expanduser().absolute() if file else None
    if start:
        check_openable(start)
    with _listening(port) as listener, tempfile.TemporaryDirectory(prefix="surveyml-") as uploads:
        tempfile.tempdir = uploads  # so that Shiny's own copies go with ours
        guard = Guard(make_app(start), listener.getsockname()[1], secrets.token_urlsafe(24))
        # Without pings, a tab outlasts a laptop's sleep.
        settings = uvicorn.Config(
            guard, log_level="error", ws_ping_interval=None, timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(settings)
        for ending in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
            signal.signal(signal.Signals[ending], server.handle_exit)
        print(f"surveyml is at {guard.address}\nPress Ctrl-C here to stop it.", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[guard.address], daemon=True).start()
        try:
            # Runs that overlap would otherwise lift each other's limit on BLAS threads as they end.
            with threadpool_limits(1):
                server.run([listener])
        finally:
            tempfile.tempdir = None


def _listening(port: int | None) -> socket.socket:
    if not 0 <= (port or 0) < 2**16:
        raise InputError(f"--port takes a number from 1 to 65535, not {port}.")
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another --port, or leave "
            "it out."
        ) from None
