"""Runs the lab on this machine's loopback address, where no other machine can reach it."""

import errno
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from fhat.errors import InputError, Keyword

USUAL_PORT = 8642


def listen(port: int | None = None) -> socket.socket:
    """On `port`, where 0 is any. With None, on the first free port from the usual one."""
    for candidate in range(USUAL_PORT, USUAL_PORT + 50) if port is None else [port]:
        # asyncio turns off Nagle's delay, 40 ms a reply, only on a socket that names its protocol.
        listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        try:
            if os.name == "posix":  # on Windows this option would let two servers share a port
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(("127.0.0.1", candidate))
            listener.listen()
            return listener
        except OSError as error:
            listener.close()
            cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
    raise InputError(
        f"Cannot listen on port {candidate}: {cause}. Choose another, or any with ", Keyword("port", 0), "."
    )


def address(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app, log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
    )
    return uvicorn.Server(config)
