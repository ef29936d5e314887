"""Real agents, which talk to a mock model and export straight to `ctxseal serve`, all on loopback."""

import base64
import json
import os
import random
import subprocess
import threading
from pathlib import Path

import pytest

from mock_model import MockModel

# `cargo xtask interop` copies agents/ there, beside the packages that they need.
AGENTS = Path(os.environ["CTXSEAL_AGENTS"])
DOCS = Path(__file__).parents[2] / "docs/agents.md"
NO_VENDOR_TELEMETRY = {"DO_NOT_TRACK": "1", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}
# Longer than the 32,000 characters that OpenInference exports by default.
IMAGE = b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(25_000)


def question(number):
    if number % 10 == 3:
        return f"Where are order {1000 + number} and order {2000 + number}?"
    return "yes" if number % 10 in (5, 6) else f"Question {number}?"


SCRIPT = {
    "session": "TICKET-4711",
    "user": "customer-17",
    "system": "You are the shop's support agent.",
    "opening": ["My kettle leaks.", "Here is a photo."],
    "image": base64.b64encode(IMAGE).decode(),
    "questions": [question(number) for number in range(2, 41)],
}


def python(setup, agent):
    return [AGENTS / "python/bin/python", "-c", f"import tracing, setup_{setup}, {agent}_agent"]


RECIPES = {
    "openai-chat": python("openai", "openai_chat"),
    "openai-responses": python("openai", "openai_responses"),
    "openai-agents": python("openai_agents", "openai_agents"),
    "pydantic-ai": python("pydantic_ai", "pydantic_ai"),
    "langgraph": python("langgraph", "langgraph"),
    "vercel": ["node", "vercel_agent.mjs"],
}


@pytest.fixture
def model():
    with MockModel() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def record(ctxseal, model, command):
    """Runs an agent in an environment that names no other host, and returns what `serve` warned of."""
    script = ctxseal.folder / "script.json"
    script.write_text(json.dumps(SCRIPT))
    serve = [*ctxseal.words, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            environment = NO_VENDOR_TELEMETRY | {
                "PATH": os.environ["PATH"],
                "SCRIPT": script,
                "OPENAI_API_KEY": "none",
                "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
                "OTEL_EXPORTER_OTLP_ENDPOINT": server.stderr.readline().split()[-1],
            }
            configured = ["sh", "-c", '. ./environment.sh && exec "$@"', "sh", *command]
            subprocess.run(configured, cwd=AGENTS, env=environment, check=True, timeout=600)
        finally:
            server.terminate()
        return server.stderr.read()


def parts(ctxseal, turn):
    """A turn as the mock notes it."""
    if turn["text"] is None:
        return [(turn["role"], ctxseal.run("cat", turn["id"]))]
    calls = [call for call in CALL_IDS if turn["role"] == "assistant" and f'"{call}"' in turn["text"]]
    return [("tool_call", call) for call in calls] or [(turn["role"], turn["text"])]


CALL_IDS = [f"call_{thousands + number}" for number in range(3, 41, 10) for thousands in (1000, 2000)]


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_reply_has_the_context_that_the_model_was_sent(ctxseal, model, recipe):
    assert record(ctxseal, model, RECIPES[recipe]) == ""
    [episode] = ctxseal("list")["episodes"]
    labels = {"service": "support", "session": SCRIPT["session"], "subject": SCRIPT["user"]}
    assert episode["labels"] == labels

    turns = ctxseal("read", episode["episode_id"])["turns"]
    replies = [turn for turn in turns if turn["kind"] == "message"]
    assert len(replies) == len(model.calls) == 44
    known = {}
    for call in model.calls:
        [reply] = [reply for reply in replies if call.reply in reply["text"]]
        context = ctxseal("context", reply["id"])
        assert (context["model"], context["seen_by"]) == ("mock", "telemetry")
        [tools] = [turn for turn in context["turns"] if turn["role"] == "tools"]
        assert "lookup_order" in tools["text"]
        given = []
        for turn in context["turns"]:
            if turn["role"] not in ("tools", "settings"):
                if turn["id"] not in known:
                    known[turn["id"]] = parts(ctxseal, turn)
                given += known[turn["id"]]
            assert turn["role"] != "assistant" or turn["kind"] == "message"
        assert given == call.context

    root = ctxseal("seal", episode["episode_id"], "--posture", "declared_only")["episode_root_hash"]
    ctxseal.run("export", episode["episode_id"], "-o", "proof.json")
    assert ctxseal("verify", "proof.json", "--root", root)["trusted"]


def test_the_docs_give_the_very_lines_and_versions_that_ran():
    docs = DOCS.read_text()
    files = [*AGENTS.glob("setup_*.py"), *AGENTS.glob("tracing.*"), AGENTS / "environment.sh"]
    assert len(files) == 7
    assert [file.name for file in files if file.read_text() not in docs] == []
    assert [pin for pin in (AGENTS / "requirements.txt").read_text().split() if pin not in docs] == []
    packages = json.loads((AGENTS / "package.json").read_text())["dependencies"]
    for name in "ai", "@ai-sdk/otel":
        assert f"{name}@{packages[name]}" in docs
