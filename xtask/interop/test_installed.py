"""The main jobs. `cargo xtask package` runs these with each way to install the command."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import urllib.parse
import urllib.request

import pytest

from mock_model import MockModel

AGENT = """
from openai import OpenAI
question = {"role": "user", "content": "Does my kettle qualify?"}
print(OpenAI().chat.completions.create(model="mock", messages=[question]).choices[0].message.content)
"""


@pytest.fixture
def upstream():
    with MockModel() as model:
        threading.Thread(target=model.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{model.server_port}/v1"
        model.shutdown()


def run(ctxseal, upstream, *command):
    variables = {"PATH": os.environ["PATH"], "OPENAI_BASE_URL": upstream, "OPENAI_API_KEY": "made-up"}
    words = [*ctxseal.words, "run", "--", *command]
    return subprocess.run(words, env=variables, cwd=ctxseal.folder, capture_output=True, text=True)


@contextlib.contextmanager
def ui(ctxseal):
    """The server, and the link that signs in."""
    words = [*ctxseal.words, "--json", "ui", "--listen", "127.0.0.1:0"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, **pipes) as server:
        try:
            yield server, json.loads(server.stdout.readline())["link"]
        finally:
            server.terminate()


def test_a_proof_still_holds_after_an_erasure(ctxseal):
    [episode] = ctxseal("record", "refund.jsonl", "--seal", "all_external")["episodes"]
    ctxseal("erase", "add7e550", "--authority", "GDPR-Art17", "--request", "dsr-7", "--by", "desk")
    proof = json.loads(ctxseal.run("prove", "add7e550"))
    ctxseal.verify(proof, "--root", episode["episode_root_hash"])
    ctxseal.verify(proof, "--root", "0" * 64, status=1)
    ctxseal("check")
    ctxseal("attested", "check", "--self-test")


def test_run_records_an_sdks_call_and_ui_shows_it(ctxseal, upstream):
    done = run(ctxseal, upstream, sys.executable, "-c", AGENT)
    assert (done.returncode, done.stdout) == (0, "Reply 1.\n"), done.stderr
    [episode] = ctxseal("list")["episodes"]
    assert episode["episode_root_hash"]

    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    with ui(ctxseal) as (_, link):
        browser.open(link).read()
        front = browser.open(urllib.parse.urljoin(link, "/")).read().decode()
        path = re.findall(f'href="([^"]*{episode["episode_id"]})"', front)[0]
        page = browser.open(urllib.parse.urljoin(link, path)).read().decode()
    assert "Does my kettle qualify?" in page and "Reply 1." in page


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM)])
def test_run_ends_as_its_command_did(ctxseal, upstream, script, status):
    assert run(ctxseal, upstream, "sh", "-c", script).returncode == status


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_server(ctxseal, stop):
    with ui(ctxseal) as (server, _):
        server.send_signal(stop)
        assert server.wait(60) == 0
