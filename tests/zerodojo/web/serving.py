"""A real `zerodojo serve`, and plain requests to it."""

import http.client
import socket
from urllib.parse import urlsplit

from tests.runs import Command


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def ask(url, headers=(), method="GET", body=None):
    """The response, with its `content`. It follows no redirect and uses no proxy."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    connection.request(method, url.partition(parts.netloc)[2] or "/", body, dict(headers))
    response = connection.getresponse()
    response.content = response.read()
    connection.close()
    return response


class Server(Command):
    def __init__(self, folder, *options, **more):
        port = free_port()
        self.url, self.runs = f"http://127.0.0.1:{port}", folder / "runs"
        super().__init__(folder, ["serve", "--port", port, "--no-browser", *options], **more)

    def ready(self):
        self.wait_to_say("zerodojo is at")
        return self
