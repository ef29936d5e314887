"""Runs one real client under `ctxseal run`, and prints what it and the provider sent each other.

It must be started in a network namespace of its own, in an empty folder.
"""

import json
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

from provider import KEY, NEXT, QUESTION, Provider
from tap import Tap

HERE = Path(__file__).parent
CLIENTS = Path(os.environ["CTXSEAL_CLIENTS"])
TASK = "Find the van."
LOOKUP = {"name": "lookup", "input": {"order": "1042"}}
CODEX_OFF = ["analytics.enabled", "check_for_update_on_startup", "features.plugins", "features.apps"]
CODEX = ["exec", "--skip-git-repo-check", *(word for key in CODEX_OFF for word in ("-c", f"{key}=false"))]


def command(name):
    return [CLIENTS / "node_modules/.bin" / name]


def sdk(name, *tools):
    return [CLIENTS / "python/bin/python", "-B", HERE / "sdk.py"], [[name]], tools


def script(client, order):
    """The program, the arguments of each of its runs, and the tools that it is told to call."""
    return {
        "openai": sdk(client, LOOKUP),
        "anthropic": sdk(client, LOOKUP),
        "google_genai": sdk(client, LOOKUP),
        "openai_agents": sdk(client, LOOKUP, {"name": "courier", "input": {"input": TASK}}),
        "claude": (
            # The link in .bin is made by a script, and `npm install` is told to run none.
            list(CLIENTS.glob("node_modules/@anthropic-ai/claude-code-*/claude"))[:1],
            [["-p", QUESTION], ["--continue", "-p", NEXT]],
            [
                {"name": "Read", "input": {"file_path": order}},
                {
                    "name": "Agent",
                    "input": {"description": "Van", "prompt": TASK, "run_in_background": False},
                },
            ],
        ),
        "codex": (
            command("codex"),
            [[*CODEX, QUESTION], [*CODEX, "resume", "--last", NEXT]],
            [
                {
                    "namespace": "collaboration",
                    "name": "spawn_agent",
                    "input": {"task_name": "van", "message": TASK},
                },
                {"namespace": "collaboration", "name": "wait_agent", "input": {}},
            ],
        ),
        "gemini": (
            command("gemini") + ["-m", "gemini-2.5-pro"],
            [["-p", QUESTION], ["--resume", "latest", "-p", NEXT]],
            [
                {"name": "read_file", "input": {"file_path": order}},
                {"name": "invoke_agent", "input": {"agent_name": "generalist", "prompt": TASK}},
            ],
        ),
    }[client]


def main(client):
    assert subprocess.check_output(["ip", "-oneline", "link", "show", "up"]) == b""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    folder = Path.cwd()
    (folder / "order.txt").write_text("Order 1042 has shipped.\n")
    (folder / ".gemini").mkdir()
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    (folder / ".gemini/settings.json").write_text(json.dumps(settings))

    program, runs, tools = script(client, str(folder / "order.txt"))
    provider, tap = Provider(tools), Tap(folder)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    stand_in = folder / client
    stand_in.write_text(
        f'#!/bin/sh\nexec {shlex.join(map(str, [sys.executable, HERE / "tap.py", *program]))} "$@"\n'
    )
    stand_in.chmod(0o700)
    switches = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER"
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "TAP": tap.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        **dict.fromkeys(switches.split(), "1"),
        **{f"{name}_API_KEY": KEY for name in ("OPENAI", "ANTHROPIC", "CODEX", "GEMINI")},
    }
    run = [os.environ["CTXSEAL"], "--store", "store", "run", *provider.as_upstreams(), "--", stand_in]
    said = []
    for arguments in runs:
        done = subprocess.run(
            [*run, *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        said.append(done.stderr)
    json.dump({"provider": provider.exchanges, "client": list(tap.exchanges()), "said": said}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
