"""Time stamps in verify.html, with `openssl ts` as the authority on loopback."""

import base64
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

CONFIG = Path(__file__).parents[2] / "scratch-authority/openssl.cnf"
REPLY = {"kind": "segment", "author": "agent", "text": "Refunded."}


class Authority:
    """A root, a signer that may stamp, and one that may not."""

    def __init__(self, folder):
        self.folder, self.root = folder, folder / "root.pem"
        for name, text in {"openssl.cnf": CONFIG.read_text(), "index": "", "serial": "01"}.items():
            (folder / name).write_text(text)
        for name, options in {
            "root": "-selfsign -extensions root",
            "signer": "-cert root.pem -extensions stamps",
            "web": "-cert root.pem -extensions web_server",
        }.items():
            self.openssl(
                f"req -new -nodes -newkey rsa:2048 -keyout {name}.key -out csr -subj /CN=Scratch-{name}"
            )
            self.openssl(
                f"ca -batch -notext -config openssl.cnf -keyfile root.key -in csr -out {name}.pem {options}"
            )

    def openssl(self, words, given=b""):
        command = ["openssl", *words.split()]
        return subprocess.run(command, input=given, cwd=self.folder, capture_output=True, check=True).stdout

    def reply(self, request):
        (self.folder / "request").write_bytes(request)
        return self.openssl("ts -reply -config openssl.cnf -queryfile request")

    def sign_again(self, token, signer):
        """The same statement, under another certificate."""
        info = self.openssl("cms -verify -noverify -binary -inform DER", base64.b64decode(token))
        options = "-cades -binary -nodetach -md sha256 -outform DER -econtent_type id-smime-ct-TSTInfo"
        signed = self.openssl(f"cms -sign {options} -signer {signer}.pem -inkey {signer}.key", info)
        return base64.b64encode(signed).decode()


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """An authority, and its URL."""
    authority = Authority(tmp_path_factory.mktemp("authority"))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            answer = authority.reply(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield authority, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def is_green(window):
    (classes,) = window.each("#report .verdict", "className")
    return "independent" in classes


def test_one_setting_takes_a_page_from_amber_to_green(ctxseal, record, window, authority):
    authority, url = authority
    episode, *_ = record(REPLY)
    ctxseal("evidence", "--episode", episode, "-o", "before.html")
    assert not is_green(window.check("before.html", root=authority.root))

    ctxseal("config", "timestamp_authority", url)
    ctxseal("log", "stamp")
    ctxseal("evidence", "--episode", episode, "-o", "after.html")
    assert is_green(window.check("after.html", root=authority.root))
    heading = window.text("#report .verdict")
    assert all(words in heading for words in ["Unchanged since", "Scratch-signer", "after the last turn"])
    assert not is_green(window.check("after.html"))


def test_a_foreign_token_a_wrong_signer_and_a_back_dated_record_are_not_green(
    ctxseal, record, window, authority
):
    authority, url = authority
    ctxseal("init")
    ctxseal("config", "timestamp_authority", url)
    proofs = []
    for line in [REPLY, {**REPLY, "timestamp": "2024-10-03T10:00:00Z"}]:
        episode, *_ = record(line)
        ctxseal("log", "stamp")
        proofs.append(json.loads(ctxseal.run("export", episode)))
    fresh, old = proofs
    assert not is_green(window.check(ctxseal.write("old.json", old), root=authority.root))
    assert "could have been changed for" in window.text("#report .verdict")

    (stamp,) = fresh["log"]["stamps"]
    for token, holds in [
        (authority.sign_again(stamp["token"], "signer"), True),
        (authority.sign_again(stamp["token"], "web"), False),
        (old["log"]["stamps"][0]["token"], False),
    ]:
        stamp["token"] = token
        assert is_green(window.check(ctxseal.write("fresh.json", fresh), root=authority.root)) == holds
        assert ("time stamp is damaged" in window.text("#report")) != holds
