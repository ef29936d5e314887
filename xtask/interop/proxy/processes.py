"""Servers that live as long as a `with`."""

import contextlib
import json
import subprocess
import threading

BODY = json.dumps({"model": "mock", "messages": [{"role": "user", "content": "Hi"}]}).encode()


@contextlib.contextmanager
def started(server):
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


@contextlib.contextmanager
def serving(ctxseal, *options):
    """`ctxseal serve` and its URL. It is killed at the end."""
    words = [*ctxseal.words, "serve", "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("listening on "), line
            yield process, line.split()[2]
        finally:
            process.kill()


def certify(folder):
    """A new certificate for 127.0.0.1, and its key."""
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -out crt -keyout key"
    )
    uses = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    subprocess.run(["openssl", *request.split(), *uses.split()], cwd=folder, check=True, capture_output=True)
    return folder / "crt", folder / "key"
