"""`run` and `serve` as processes: variables, signals, the terminal, TLS and a company's proxy."""

import json
import os
import pty
import select
import signal
import socket
import socketserver
import ssl
import subprocess
import sys
import urllib.request

import pytest
from processes import BODY, certify, serving, started
from provider import KEY, Provider

ASK = f"""
import os, sys, urllib.request
for variable, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        request = urllib.request.Request(os.environ[variable] + path, {BODY!r}, {{"x-api-key": "{KEY}"}})
        print(urllib.request.urlopen(request).status)
    except urllib.error.HTTPError as error:
        print(error.code, error.read().decode())
"""
CODEX = f"""#!{sys.executable}
import os, sys
assert sys.argv[1] == "-c" and sys.argv[3:] == ["exec"]
os.environ["URL"] = sys.argv[2].removeprefix("openai_base_url=")
sys.argv[1:] = ["URL", "/responses"]
{ASK}"""
CHAT = [sys.executable, "-c", ASK, "OPENAI_BASE_URL", "/chat/completions"]


@pytest.fixture
def provider():
    with started(Provider()) as provider:
        yield provider


def run(ctxseal, *words, **variables):
    variables |= {"PATH": os.environ["PATH"], "HOME": ctxseal.folder}
    command = [*ctxseal.words, "run", *words]
    return subprocess.run(
        command, env=variables, cwd=ctxseal.folder, capture_output=True, text=True, timeout=60
    )


def test_it_makes_the_store_seals_and_names_the_next_command(ctxseal, provider):
    done = run(ctxseal, *provider.as_upstreams(), "--label", "ticket=4711", "--", *CHAT)
    assert (done.returncode, done.stdout) == (0, "200\n")
    [episode] = ctxseal("list")["episodes"]
    assert episode["episode_root_hash"] and episode["labels"]["ticket"] == "4711"
    summary, advice = done.stderr.splitlines()
    assert summary == f"ctxseal: sealed 1 reply in 1 conversation, labelled run={episode['labels']['run']}"
    next_command = advice.replace("next: ctxseal", os.environ["CTXSEAL"])
    assert "Reply 1" in subprocess.check_output(next_command, shell=True, text=True)


def test_it_works_beside_serve_and_seals_only_its_own(ctxseal, provider):
    with serving(ctxseal, *provider.as_upstreams()) as (_, url):
        urllib.request.urlopen(f"{url}/session/served/proxy/openai/v1/chat/completions", BODY).read()
        assert run(ctxseal, *provider.as_upstreams(), "--", *CHAT).stdout == "200\n"
        metrics = urllib.request.urlopen(f"{url}/metrics").read().decode()
    assert "ctxseal_proxy_reply_delay_seconds_count 1\n" in metrics
    assert [bool(episode["episode_root_hash"]) for episode in ctxseal("list")["episodes"]] == [False, True]


def test_base_urls_that_are_set_become_the_upstreams(ctxseal, provider):
    paths = {
        "OPENAI_BASE_URL": "/chat/completions",
        "OPENAI_API_BASE": "/chat/completions",
        "AZURE_OPENAI_ENDPOINT": "/openai/deployments/d/chat/completions?api-version=1",
        "ANTHROPIC_BASE_URL": "/v1/messages",
        "GOOGLE_GEMINI_BASE_URL": "/v1beta/models/m:generateContent",
    }
    variables = {name: f"{provider.url}/{name}/" for name in paths}
    done = run(ctxseal, "--", *CHAT[:3], *(word for pair in paths.items() for word in pair), **variables)
    assert done.stdout == "200\n" * len(paths)
    assert [exchange["path"] for exchange in provider.exchanges] == [f"/{a}{b}" for a, b in paths.items()]

    done = run(ctxseal, "--", "true", ANTHROPIC_BASE_URL=f"http://me:{KEY}@localhost")
    assert done.returncode == 2 and "ANTHROPIC_BASE_URL" in done.stderr and KEY not in done.stderr
    done = run(ctxseal, f"--upstream=a=http://localhost?key={KEY}", "--", "true")
    assert done.returncode == 2 and KEY not in done.stderr


@pytest.mark.parametrize("source", ["file", "option", "joined"])
def test_codex_gets_its_option_and_keeps_its_gateway(ctxseal, provider, source):
    codex = ctxseal.folder / "codex"
    codex.write_text(CODEX)
    codex.chmod(0o700)
    setting = f'openai_base_url = "{provider.url}/gateway"'
    (ctxseal.folder / "config.toml").write_text(setting if source == "file" else "")
    words = {"file": [], "option": ["-c", setting], "joined": [f"--config={setting}"]}[source]
    done = run(ctxseal, "--", codex, *words, "exec", CODEX_HOME=ctxseal.folder, OPENAI_BASE_URL=provider.url)
    assert [exchange["path"] for exchange in provider.exchanges] == ["/gateway/responses"], done.stderr
    assert "1 conversation" in done.stderr


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM)])
def test_it_ends_as_the_command_did_and_says_that_no_call_came(ctxseal, provider, script, status):
    done = run(ctxseal, *provider.as_upstreams(), "--", "sh", "-c", script)
    assert (done.returncode, done.stdout) == (status, "")
    assert "no call to a model came through" in done.stderr


def test_a_command_that_is_not_there_is_named(ctxseal, provider):
    done = run(ctxseal, *provider.as_upstreams(), "--", "./absent")
    assert done.returncode == 2 and "cannot start ./absent" in done.stderr


def test_the_terminal_and_each_signal_reach_the_command_once(ctxseal, provider):
    script = f"""
import signal, sys
signals = {{signal.SIGINT, signal.SIGTERM}}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
{ASK}
print("read", input())
while caught := signal.sigtimedwait(signals, 60):
    print("caught", caught.si_signo, "typed" if caught.si_pid == 0 else "sent")
    if caught.si_signo == signal.SIGTERM:
        sys.exit(3)
"""
    words = [*ctxseal.words, "run", *provider.as_upstreams(), "--", sys.executable, "-c", script, *CHAT[3:]]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(words[0], words)

    def until(text):
        seen = ""
        while text not in seen:
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 1).decode()
        return seen

    os.write(terminal, b"hello\n")
    until("read hello")
    os.write(terminal, b"\x03")
    until("caught 2 typed")
    os.kill(pid, signal.SIGTERM)
    assert "caught 2" not in until("caught 15 sent")
    until("sealed 1 reply")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 3


class Tunnel(socketserver.StreamRequestHandler):
    """A company's proxy, which leads only to its server's `target`."""

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with socket.create_connection(self.server.target) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {target: self.connection, self.connection: target}
            while piece := (source := select.select(other, [], [])[0][0]).recv(1 << 16):
                other[source].sendall(piece)


def test_upstream_tls_trusts_ssl_cert_file_and_honours_https_proxy(ctxseal):
    provider = Provider()
    certificate, key = certify(ctxseal.folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    provider.socket = context.wrap_socket(provider.socket, server_side=True)
    provider.url = provider.url.replace("http", "https")
    tunnel = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel)
    tunnel.heads, tunnel.target = [], provider.server_address
    words = [*provider.as_upstreams(), "--", *CHAT]
    with started(provider), started(tunnel):
        done = run(ctxseal, *words)
        assert done.stdout.startswith("502") and "certificate" in done.stdout and not provider.exchanges
        assert KEY not in done.stdout + done.stderr

        company = f"http://me:secret@127.0.0.1:{tunnel.server_address[1]}"
        variables = {"SSL_CERT_FILE": certificate, "HTTPS_PROXY": company, "http_proxy": company}
        assert run(ctxseal, *words, **variables, NO_PROXY="127.0.0.1").stdout == "200\n"
        assert tunnel.heads == []
        assert run(ctxseal, *words, **variables).stdout == "200\n"
        [head] = tunnel.heads
        assert head.startswith(f"CONNECT 127.0.0.1:{provider.server_port} ") and "Basic bWU6c2VjcmV0" in head

        # Witnesses and MCP servers are reached by one other client.
        capture = [*ctxseal.words, "attested", "capture", f"{provider.url}/mcp", "-o", ctxseal.folder / "out"]
        subprocess.run(capture, env=variables | {"CTXSEAL_ADMIN_TOKEN": "token"}, capture_output=True)
        assert len(tunnel.heads) > 1 and provider.exchanges[-1]["path"] == "/mcp"


def test_serve_speaks_tls_and_takes_its_token_beside_the_providers_key(ctxseal, provider):
    certificate, key = certify(ctxseal.folder)
    (ctxseal.folder / "tokens").write_text("token-of-the-test\n")
    options = ["--tls-cert", certificate, "--tls-key", key, "--token-file", ctxseal.folder / "tokens"]
    with serving(ctxseal, *provider.as_upstreams(), *options) as (_, url):
        assert url.startswith("https://")
        headers = {"Authorization": f"Bearer {KEY}", "Ctxseal-Token": "token-of-the-test"}
        request = urllib.request.Request(f"{url}/proxy/openai/v1/chat/completions", BODY, headers)
        assert json.load(
            urllib.request.urlopen(request, context=ssl.create_default_context(cafile=certificate))
        )
    [received] = [str(exchange["headers"]) for exchange in provider.exchanges]
    assert KEY in received and "token-of-the-test" not in received
