"""Real clients under `run`, with no network: what is sealed is what the provider was sent."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from contexts import as_sent, on_record
from provider import KEY, NEXT

COMMAND = pytest.mark.skipif(os.environ.get("CTXSEAL_COMMANDS") != "true", reason="needs --commands")
# How many replies each client asks for, at least, and how many agents it has by its headers.
CLIENTS = [
    ("openai", 3, 1),
    ("anthropic", 3, 1),
    ("google_genai", 3, 1),
    ("openai_agents", 5, 1),
    pytest.param("claude", 5, 2, marks=COMMAND),
    pytest.param("codex", 5, 2, marks=COMMAND),
    pytest.param("gemini", 5, 1, marks=COMMAND),
]
HOP_BY_HOP = {"host", "connection", "keep-alive"}


def as_passed(exchange):
    """An exchange, less what belongs to one connection."""
    path = exchange["path"].split("/", 3)[3] if "status" in exchange else exchange["path"][1:]
    headers = sorted((name.lower(), value) for name, value in exchange["headers"])
    return (
        path,
        [pair for pair in headers if pair[0] not in HOP_BY_HOP],
        exchange["request"],
        exchange["response"],
    )


@pytest.mark.parametrize(("client", "replies", "agents"), CLIENTS)
def test_a_tool_call_a_second_turn_and_a_subagent(ctxseal, client, replies, agents):
    offline = [
        "unshare",
        "--map-root-user",
        "--net",
        sys.executable,
        "-B",
        Path(__file__).with_name("offline.py"),
    ]
    seen = json.loads(subprocess.check_output([*offline, client], cwd=ctxseal.folder))

    passed = [exchange for exchange in seen["client"] if exchange["status"] != 426]
    assert sorted(map(as_passed, passed)) == sorted(map(as_passed, seen["provider"]))

    episodes = ctxseal("list")["episodes"]
    assert all(episode["episode_root_hash"] for episode in episodes)
    turns = [turn for episode in episodes for turn in ctxseal("read", episode["episode_id"])["turns"]]
    messages = [turn for turn in turns if turn["kind"] == "message"]
    calls = [exchange for exchange in seen["provider"] if exchange["reply"]]
    assert len(messages) == len(calls) >= replies and NEXT in calls[-1]["request"]
    assert len({message["agent"] for message in messages}) == agents
    assert not any(turn["kind"] == "gap" for turn in turns)
    for call in calls:
        [message] = [message for message in messages if call["reply"] in message["text"]]
        context = ctxseal("context", message["id"])
        assert (context["seen_by"], message["outcome"]) == ("proxy", "complete")
        assert on_record(context["turns"]) == as_sent(json.loads(call["request"].encode("latin-1")))

    ctxseal("check")
    stored = b"".join(file.read_bytes() for file in (ctxseal.folder / "store").iterdir())
    assert KEY.encode() not in stored and KEY not in json.dumps([turns, episodes, seen["said"]])
