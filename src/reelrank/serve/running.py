"""Starting the server."""

import ipaddress
import socket
from collections.abc import Sequence

import uvicorn

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.serve.app import create_app
from reelrank.serve.live_model import LiveModel

_LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ReelrankError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from error
    listener.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )  # or else each answer waits 40 ms for an ACK
    return listener


def run(model: LiveModel, listener: socket.socket, allowed_hosts: Sequence[str]) -> None:
    """On localhost it answers only to local names, so that no website can reach it by pointing its own name there."""
    address, port, *_ = listener.getsockname()
    is_local, name = ipaddress.ip_address(address).is_loopback, f"[{address}]" if ":" in address else address
    app = create_app(model, [*_LOCAL_NAMES, name, *allowed_hosts] if is_local or allowed_hosts else ["*"])
    if not is_local and model.current.about.has_histories:
        log.warning(
            "There is no login: whoever can reach this port can ask for any user's list, which names their likes."
        )
    model.watch()
    log.info("Serving %s at http://%s:%d/, with its API at /docs.", model.current.about.strategy, name, port)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", server_header=False)).run([listener])
