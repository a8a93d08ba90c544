"""A loopback SOCKS5 proxy, which leads to one fake platform and nowhere else."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def socks_proxy(port):
    """Give the proxy's address, and a list that gains the port that each connection asked for."""
    asked_for = []

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(257)
            self.request.sendall(b"\x05\x00")
            asked_for.append(int.from_bytes(self.request.recv(262)[-2:]))
            with socket.create_connection(("127.0.0.1", port)) as platform:
                self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
                threading.Thread(target=copy, args=(platform, self.request), daemon=True).start()
                copy(self.request, platform)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"socks5://127.0.0.1:{server.server_address[1]}", asked_for
        finally:
            server.shutdown()
