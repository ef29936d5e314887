"""The reference verifies the exports of episodes that keep their messages."""

import os
from pathlib import Path

import pytest
from astp.core import proof_of_record


def failures(ctxseal, episode):
    return proof_of_record.verify_proof_of_record(ctxseal("export", episode["episode_id"])).failures


def test_before_and_after_a_message_is_erased(ctxseal):
    ctxseal("init")
    [episode] = ctxseal("record", "support.jsonl", "--seal", "declared_only")["episodes"]
    assert failures(ctxseal, episode) == []
    [promise] = ctxseal("find", "full refund")["messages"]
    ctxseal("erase", promise["message_id"], "--authority", "law", "--request", "1", "--by", "desk")
    assert failures(ctxseal, episode) == []


@pytest.mark.skipif("CTXSEAL_SHARED" not in os.environ, reason="the agent runs are kept outside the project")
def test_real_agent_runs(ctxseal):
    ctxseal("init")
    log = Path(os.environ["CTXSEAL_SHARED"]) / "data/agent-runs/airline.jsonl"
    episodes = ctxseal("record", log, "--seal", "declared_only")["episodes"]
    assert (len(episodes), sum(episode["messages"] for episode in episodes)) == (100, 1229)
    for episode in episodes:
        assert failures(ctxseal, episode) == []
