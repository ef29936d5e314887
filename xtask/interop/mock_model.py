"""A stand-in for Chat Completions on loopback. It calls a tool twice at once, then gives set answers."""

import json
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

SCRIPT: dict[str, str] = json.loads((Path(__file__).parent / "agents/conversation.json").read_text())
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def reply_to(messages: list[dict[str, Any]]) -> dict[str, Any]:
    replies = sum(message["role"] == "assistant" for message in messages)
    if replies:
        return {"role": "assistant", "content": SCRIPT["promise" if replies == 1 else "answer"]}
    calls = [
        {
            "id": f"call_{order}",
            "type": "function",
            "function": {"name": "lookup_order", "arguments": json.dumps({"order_id": order})},
        }
        for order in (1042, 1043)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def deltas(reply: dict[str, Any]) -> list[dict[str, Any]]:
    text = reply["content"] or ""
    pieces = [{"content": text[start : start + 8]} for start in range(0, len(text), 8)]
    calls = [{"tool_calls": [{"index": n, **call}]} for n, call in enumerate(reply.get("tool_calls", []))]
    return [{"role": "assistant"}, *pieces, *calls]


class MockModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = reply_to(request["messages"])
        head = {"id": f"chatcmpl-{time.time_ns()}", "created": int(time.time()), "model": "mock"}
        end = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in reply else "stop"}
        # Long enough that an exporter sends a call's input before its reply exists.
        time.sleep(0.2)
        if request.get("stream"):
            choices = [{"index": 0, "delta": delta} for delta in deltas(reply)] + [end | {"delta": {}}]
            chunks = [head | {"object": "chat.completion.chunk", "choices": [one]} for one in choices]
            body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        else:
            choices = [end | {"message": reply}]
            body = json.dumps(head | {"object": "chat.completion", "choices": choices, "usage": USAGE})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
