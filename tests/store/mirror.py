"""A folder served on loopback, standing in for the publishers."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from lungline.core.workflows.download import MIRROR_VARIABLE


@contextmanager
def mirror_of(folder):
    """Yields the server: `.env` points downloads at it, and `.asked` lists the paths asked for."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.asked = []
        server.env = {MIRROR_VARIABLE: f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
