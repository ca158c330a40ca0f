import threading

import httpx
import pytest
import uvicorn

from reelrank.serve.app import create_app
from reelrank.serve.live_model import LiveModel
from reelrank.serve.running import listen
from reelrank.workspace.budget import Budget


@pytest.fixture(scope="module")
def serve():
    """Starts a server on a folder, in a thread, and gives a client for it."""
    servers = []

    def start(folder):
        live, listener = LiveModel(folder, Budget.parse("2GB", None), False), listen("127.0.0.1", 0)
        servers.append(
            uvicorn.Server(uvicorn.Config(create_app(live, ["127.0.0.1"]), log_level="error", ws="none"))
        )
        threading.Thread(target=servers[-1].run, args=[[listener]], daemon=True).start()
        client = httpx.Client(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False, timeout=60
        )
        client.live = live
        return client

    yield start
    for server in servers:
        server.should_exit = True
