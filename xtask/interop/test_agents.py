"""Real agents, which talk to a mock model and export straight to `ctxseal serve`, all on loopback."""

import base64
import os
import subprocess
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

from mock_model import SCRIPT, MockModel

# `cargo xtask interop` copies agents/ there, beside the packages that they need.
AGENTS = Path(os.environ["CTXSEAL_AGENTS"])
DOCS = Path(__file__).parents[2] / "docs/agents.md"
RESULTS = [f"Order {order} went to 14 Example Lane." for order in (1042, 1043)]
NO_VENDOR_TELEMETRY = {"DO_NOT_TRACK": "1", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


def python(setup, agent):
    return [AGENTS / "python/bin/python", "-c", f"import tracing, {setup}, {agent}"]


@pytest.fixture(scope="module")
def model():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def record(ctxseal, model, command, **variables):
    """Runs an agent in an environment that names no other host, and returns what `serve` warned of."""
    serve = [*ctxseal.words, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            environment = NO_VENDOR_TELEMETRY | {
                "PATH": os.environ["PATH"],
                "OPENAI_API_KEY": "none",
                "OPENAI_BASE_URL": model,
                "OTEL_EXPORTER_OTLP_ENDPOINT": server.stderr.readline().split()[-1],
                "OTEL_SERVICE_NAME": "support",
                "OTEL_BSP_SCHEDULE_DELAY": "50",
                "OTEL_BLRP_SCHEDULE_DELAY": "50",
            }
            subprocess.run(command, cwd=AGENTS, env=environment | variables, check=True, timeout=600)
        finally:
            server.terminate()
        return server.stderr.read()


@pytest.mark.parametrize(
    "command, labels, has_tools, has_image",
    [
        pytest.param(python("setup_openai", "openai_agent"), {}, False, False, id="openai"),
        pytest.param(python("setup_openai_logs", "openai_agent"), {}, False, False, id="openai-logs"),
        pytest.param(
            python("setup_pydantic_ai", "pydantic_ai_agent"),
            {"session": SCRIPT["session"]},
            True,
            True,
            id="pydantic-ai",
        ),
        pytest.param(
            python("setup_langgraph", "langgraph_agent"),
            {"session": SCRIPT["session"]},
            True,
            True,
            id="langgraph",
        ),
        pytest.param(
            ["node", "vercel_agent.mjs"],
            {"session": SCRIPT["session"], "subject": SCRIPT["user"]},
            True,
            False,
            id="vercel",
        ),
    ],
)
def test_the_conversation_is_whole_and_its_proof_verifies(
    ctxseal, model, command, labels, has_tools, has_image
):
    assert (
        record(ctxseal, model, command, OTEL_EXPORTER_OTLP_COMPRESSION="gzip" if has_image else "none") == ""
    )
    [episode] = ctxseal("list")["episodes"]
    assert episode["labels"] == labels | {"service": "support"}

    turns = ctxseal("read", episode["episode_id"])["turns"]
    tools = [turn for turn in turns if turn["kind"] == "entry" and "lookup_order" in (turn["text"] or "")]
    images = [ctxseal.run("cat", turn["id"]) for turn in turns if turn["text"] is None]
    assert (len(tools), images) == (has_tools, [base64.b64decode(SCRIPT["image"])] * has_image)
    told = [(turn["kind"], turn["text"]) for turn in turns if turn["text"] and turn not in tools]
    kind, calls = told.pop(2)
    assert kind == "message" and all(word in calls for word in ("lookup_order", "1042", "1043"))
    assert told == [
        *(("entry", text) for text in (SCRIPT["system"], SCRIPT["first"], *RESULTS)),
        ("message", SCRIPT["promise"]),
        ("entry", SCRIPT["second"]),
        ("message", SCRIPT["answer"]),
    ]

    root = ctxseal("seal", episode["episode_id"], "--posture", "declared_only")["episode_root_hash"]
    ctxseal.run("export", episode["episode_id"], "-o", "proof.json")
    assert ctxseal("verify", "proof.json", "--root", root)["trusted"]


def test_the_docs_give_the_very_lines_that_ran():
    files = [*AGENTS.glob("setup_*.py"), *AGENTS.glob("tracing.*")]
    assert len(files) == 6 and all(file.read_text() in DOCS.read_text() for file in files)
