"""Sits between a client and the proxy, and notes the bytes each way.

As a program it stands in for the client under the client's name, and starts it pointed at the tap.
"""

import asyncio
import os
import socket
import sys
import threading
from http.client import HTTPResponse, parse_headers
from io import BytesIO
from pathlib import Path


class Tap:
    def __init__(self, folder):
        self.proxy_file = folder / "proxy.txt"
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.connections = []
        threading.Thread(target=asyncio.run, args=[self.serve()], daemon=True).start()

    async def serve(self):
        await (await asyncio.start_server(self.connect, sock=self.listener)).serve_forever()

    async def connect(self, from_client, to_client):
        port = int(self.proxy_file.read_text().split(":")[-1])
        from_proxy, to_proxy = await asyncio.open_connection("127.0.0.1", port)
        sent, received = bytearray(), bytearray()
        self.connections.append((sent, received))
        pumps = [pump(from_client, to_proxy, sent), pump(from_proxy, to_client, received)]
        await asyncio.gather(*pumps, return_exceptions=True)

    def exchanges(self):
        for sent, received in self.connections:
            requests, responses = BytesIO(sent), Received(received)
            while line := requests.readline():
                method, path, _ = line.decode().split()
                headers = parse_headers(requests)
                body = requests.read(int(headers["Content-Length"] or 0))
                response = HTTPResponse(responses, method=method)
                response.begin()
                yield {
                    "path": path,
                    "headers": headers.items(),
                    "request": body.decode("latin-1"),
                    "status": response.status,
                    "response": b"".join(pieces(response, responses)).decode("latin-1"),
                }


def pieces(response, received):
    """A client may hang up after a stream's closing event, and before its last, empty chunk."""
    if not response.chunked or response.length == 0:
        yield received.read(response.length)
        return
    while size := int(received.readline() or b"0", 16):
        yield received.read(size + 2)[:-2]
    received.readline()


class Received(BytesIO):
    """Bytes that `HTTPResponse` takes for a socket."""

    def makefile(self, mode):
        return self

    def close(self):
        pass


async def pump(reader, writer, copy):
    try:
        while piece := await reader.read(1 << 16):
            copy += piece
            writer.write(piece)
    finally:
        writer.close()


if __name__ == "__main__":
    proxy = os.environ["CTXSEAL_PROXY"]
    Path("proxy.txt").write_text(proxy)
    words = [word.replace(proxy, os.environ["TAP"]) for word in sys.argv[1:]]
    variables = {name: value.replace(proxy, os.environ["TAP"]) for name, value in os.environ.items()}
    os.execve(words[0], words, variables)
