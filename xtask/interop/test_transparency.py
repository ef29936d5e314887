"""The transparency log, both ways: against Go's `sumdb`, and with a real `litewitness`."""

import base64
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from datetime import datetime
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from uuid import UUID

import pytest
from astp.protocol.anchor_v2 import compute_anchor_commitment_v2

HERE = Path(__file__).parent
TARGET = HERE.parents[1] / "target"
ERASE = ["erase", "add7e550", "--authority", "GDPR-Art17", "--request", "dsr-7", "--by", "desk"]


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def b64(data):
    return base64.b64encode(data).decode()


@pytest.fixture(scope="module")
def go():
    """Asks `sumdb/main.go`. The library comes from Debian's golang-golang-x-mod-dev."""
    program, source = TARGET / "sumdb", HERE / "sumdb/main.go"
    env = os.environ | {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "CGO_ENABLED": "0"}
    assert run("gofmt", "-l", source) == ""
    run("go", "vet", source, env=env)
    run("go", "build", "-o", program, source, env=env)
    return lambda command, **request: json.loads(
        run(program, command, input=json.dumps(request, default=str))
    )


def seal(ctxseal, count):
    log = ctxseal.write("more.jsonl", *[[{"role": "user", "content": "hi"}]] * count)
    ctxseal("record", log, "--seal", "none")


@pytest.fixture
def episode(ctxseal):
    """An episode with an erasure, among 300 leaves."""
    seal(ctxseal, 5)
    episode = ctxseal("record", "refund.jsonl", "--seal", "all_external")["episodes"][0]["episode_id"]
    seal(ctxseal, 293)
    ctxseal(*ERASE)
    return episode


def policy(ctxseal, log_key, witness=None):
    quorum = f"witness w {witness}\nquorum w" if witness else "quorum none"
    (ctxseal.folder / "policy").write_text(f"log {log_key}\n{quorum}\n")
    return "policy"


def leaves_of(proof):
    """Each part of a `log` member beside its leaf, built from the docs and the reference's anchor."""
    anchor, [erasure] = proof["log"]["seal"]["anchor"], proof["log"]["erasures"]
    episode_id, anchored_at = UUID(anchor["node_id"]), datetime.fromisoformat(anchor["anchored_at"])
    commitment = compute_anchor_commitment_v2(**anchor | {"node_id": episode_id, "anchored_at": anchored_at})
    erased = UUID(erasure["erased_id"]).bytes + bytes.fromhex(erasure["tombstone_hash"])
    return [
        (proof["log"]["seal"], b64(b"CTXSEAL_LOG_SEAL:v1:" + episode_id.bytes + bytes.fromhex(commitment))),
        (erasure, b64(b"CTXSEAL_LOG_ERASURE:v1:" + episode_id.bytes + erased)),
    ]


def test_go_reads_our_tiles_and_accepts_our_inclusion_proofs(ctxseal, go, episode):
    key = ctxseal("log", "key")["key"]
    ctxseal("log", "export", "log")
    entries = go("read", folder=ctxseal.folder / "log", key=key)
    assert len(entries) == 300
    for (part, leaf), index in zip(leaves_of(ctxseal("export", episode)), [5, 299], strict=True):
        assert entries[index] == leaf
        go("inclusion", text=part["proof"], key=key, entries=[leaf])
        with pytest.raises(subprocess.CalledProcessError):
            go("inclusion", text=part["proof"], key=key, entries=[entries[0]])


def test_go_accepts_the_consistency_proofs_that_we_send_to_a_witness(ctxseal, go):
    requests, checkpoints = [], {}

    class Conflicting(BaseHTTPRequestHandler):
        """Says that it last saw the size `old`, and keeps the request that starts there."""

        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(409 if requests[-1].startswith("old 0\n") else 503)
            self.end_headers()
            self.wfile.write(b"%d\n" % old)

    for count in [1, 2, 5, 248, 1, 43]:
        seal(ctxseal, count)
        signed = ctxseal("log", "checkpoint")
        checkpoints[signed["size"]] = signed["checkpoint"]
    key = ctxseal("log", "key")["key"]
    witness = json.loads((HERE.parents[1] / "vectors/tlog/checkpoint.json").read_text())["cases"][0][
        "details"
    ]
    with HTTPServer(("127.0.0.1", 0), Conflicting) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        line = f"{witness['witness_key']} http://127.0.0.1:{server.server_port}"
        ctxseal("config", "log_policy", policy(ctxseal, key, line))
        for old, checkpoint in checkpoints.items():
            ctxseal("log", "cosign", status=1)
            assert requests[-1].startswith(f"old {old}\n")
            go("consistency", text=requests[-1], key=key, old=checkpoint)
        server.shutdown()


def test_we_accept_the_tiles_checkpoints_and_proofs_of_go(ctxseal, go, episode):
    ctxseal("log", "export", "ours")
    entries = go("read", folder=ctxseal.folder / "ours", key=ctxseal("log", "key")["key"])[::-1]
    theirs = go("write", folder=ctxseal.folder / "theirs", entries=entries)
    trusted = ["--policy", policy(ctxseal, theirs["key"])]
    for size in [1, 7, 256, 300]:
        (ctxseal.folder / "kept").write_text(theirs["checkpoints"][size - 1])
        assert len(ctxseal("log", "verify", "theirs", *trusted, "--since", "kept")["sealed"]) == 300 - size

    proof = ctxseal("export", episode)
    assert ctxseal.failures(proof, *trusted) == {"unknown_log"}
    for part, leaf in leaves_of(proof):
        index = entries.index(leaf)
        lines = ["c2sp.org/tlog-proof@v1", f"index {index}", *theirs["inclusion"][index], ""]
        part["proof"] = "\n".join([*lines, theirs["checkpoints"][-1]])
    assert ctxseal.verify(proof, *trusted, "--log", "theirs")["trusted"]


def test_go_makes_the_very_proofs_of_our_vectors(go, tmp_path):
    """Our verifier accepts each of them as the vectors are generated."""
    for case in json.loads((HERE.parents[1] / "vectors/tlog/tree.json").read_text())["cases"][1:]:
        entries = [b64(bytes.fromhex(entry)) for entry in case["inputs"]["entries_hex"]]
        theirs = go("write", folder=tmp_path, entries=entries)
        in_hex = {
            kind: [[base64.b64decode(node).hex() for node in proof or []] for proof in theirs[kind]]
            for kind in case["details"]
        }
        assert in_hex["inclusion"] == case["details"]["inclusion"]
        # Go proves from size 1 to the whole, and the vectors from size 0 to one short of it.
        assert in_hex["consistency"][:-1] == case["details"]["consistency"][1:]


def install_litewitness():
    """Unpacks Debian testing's `torchwood` under target/, and leaves the system's packages alone."""
    folder = TARGET / "torchwood"
    if not (folder / "usr/bin/litewitness").exists():
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
        keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (folder / "sources.list").write_text(f"deb [signed-by={keyring}] {mirror} testing main\n")
        state = {
            "Etc::sourcelist": "sources.list",
            "Etc::sourceparts": "none",
            "State::lists": "lists",
            "Cache": "",
        }
        apt = ["apt-get", *(f"-oDir::{name}={folder / path}" for name, path in state.items())]
        run(*apt, "update")
        run(*apt, "download", "torchwood", cwd=folder)
        run("dpkg", "-x", max(folder.glob("torchwood_*.deb")), folder)
    run(folder / "usr/bin/litewitness", "-h")
    return folder / "usr/bin"


def wait_until(is_ready):
    deadline = time.monotonic() + 60
    while not is_ready():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def litewitness(ctxseal):
    """A witness on loopback that follows the store's log, and is the quorum of its `log_policy`."""
    try:
        programs = install_litewitness()
    except (OSError, IndexError, subprocess.CalledProcessError) as error:
        pytest.skip(f"litewitness could not be installed from Debian testing: {error}")
    here, name = {"cwd": ctxseal.folder}, "example.org/witness"
    seal(ctxseal, 3)
    log = ctxseal("log", "key")
    run(programs / "witnessctl", "add-log", "-origin", log["origin"], **here)
    run(programs / "witnessctl", "add-key", "-origin", log["origin"], "-key", log["key"], **here)
    run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", "witness", **here)
    public = base64.b64decode((ctxseal.folder / "witness.pub").read_text().split()[1])[-32:]
    key_id = sha256(f"{name}\n\x04".encode() + public).hexdigest()[:8]
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with ExitStack() as running:

        def start(*command):
            running.callback(running.enter_context(subprocess.Popen(command, **here)).terminate)

        start("ssh-agent", "-D", "-a", "litewitness.sock")
        wait_until((ctxseal.folder / "litewitness.sock").exists)
        run("ssh-add", "witness", env=os.environ | {"SSH_AUTH_SOCK": "litewitness.sock"}, **here)
        fingerprint, listen = (
            run("ssh-keygen", "-lf", "witness.pub", **here).split()[1],
            f"127.0.0.1:{address[1]}",
        )
        start(programs / "litewitness", "-name", name, "-key", fingerprint, "-listen", listen)
        wait_until(is_listening)
        line = f"{name}+{key_id}+{b64(bytes([4]) + public)} http://{listen}"
        ctxseal("config", "log_policy", policy(ctxseal, log["key"], line))
        yield name


def test_litewitness_cosigns_our_log_and_refuses_a_fork(ctxseal, litewitness):
    ctxseal("log", "cosign")
    shutil.copytree(ctxseal.folder / "store", ctxseal.folder / "fork")
    episode = ctxseal("record", "refund.jsonl", "--seal", "all_external")["episodes"][0]["episode_id"]
    ctxseal(*ERASE)
    shutil.copytree(ctxseal.folder / "store", ctxseal.folder / "unaware")
    ctxseal("log", "cosign")
    ctxseal("log", "export", "log")
    verdict = ctxseal.verify(ctxseal("export", episode), "--policy", "policy", "--log", "log")
    assert (verdict["vouchers"][0]["kind"], verdict["vouchers"][0]["name"]) == ("witness", litewitness)
    assert ctxseal("log", "verify", "log", "--policy", "policy")["existed_before"]

    # The fork is first shorter, then as long, then longer.
    ctxseal.words[-1] = "fork"
    for cause in ["rolled back", "another history", "another history"]:
        seal(ctxseal, 1)
        assert cause in ctxseal("log", "cosign", status=1)["witnesses"][0]["error"]

    # This copy missed the last cosigning, so it is answered with a 409 first.
    ctxseal.words[-1] = "unaware"
    seal(ctxseal, 1)
    assert ctxseal("log", "cosign")["size"] == 6
