"""A stand-in for OpenAI's Chat Completions and Responses on loopback, which notes what each call was sent.

Asked about orders, it looks them all up at once. Otherwise it gives a numbered reply.
"""

import base64
import json
import re
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
# A role, and a text or an image. A call of a tool is its id.
Part = tuple[str, str | bytes]


@dataclass
class Call:
    context: list[Part]
    # The reply's text, or the id of its first call of a tool.
    reply: str


def content_parts(role: str, content: str | list[Json] | None) -> list[Part]:
    if not isinstance(content, list):
        return [(role, content)] if content else []
    parts: list[Part] = []
    for part in content:
        if "text" in part:
            parts.append((role, part["text"]))
        else:
            url = part["image_url"] if isinstance(part["image_url"], str) else part["image_url"]["url"]
            parts.append((role, base64.b64decode(url.partition(",")[2])))
    return parts


def context_of(request: Json) -> list[Part]:
    context = content_parts("system", request.get("instructions"))
    for item in request.get("messages") or request["input"]:
        if item.get("type") == "function_call":
            context.append(("tool_call", item["call_id"]))
        elif item.get("type") == "function_call_output":
            context.append(("tool", item["output"]))
        else:
            context += content_parts(item["role"].replace("developer", "system"), item.get("content"))
            context += [("tool_call", call["id"]) for call in item.get("tool_calls") or []]
    return context


def tool_call(order: str) -> Json:
    return {"name": "lookup_order", "arguments": json.dumps({"order_id": int(order)})}


def completion(number: int, text: str, orders: list[str]) -> Json:
    calls = [{"id": f"call_{order}", "type": "function", "function": tool_call(order)} for order in orders]
    message = {"role": "assistant"} | ({"content": None, "tool_calls": calls} if calls else {"content": text})
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": "mock",
        "choices": [{"index": 0, "finish_reason": "tool_calls" if calls else "stop", "message": message}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


def as_stream(whole: Json) -> str:
    [choice] = whole["choices"]
    text = choice["message"]["content"] or ""
    deltas: list[Json] = [{"role": "assistant"}]
    deltas += [{"content": text[start : start + 4]} for start in range(0, len(text), 4)]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        deltas.append({"tool_calls": [{"index": index, **call}]})
    choices = [{"index": 0, "delta": delta} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    chunks = [whole | {"object": "chat.completion.chunk", "choices": [one]} for one in choices]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def response(request: Json, number: int, text: str, orders: list[str]) -> Json:
    calls = [
        {"type": "function_call", "id": f"fc_{order}", "call_id": f"call_{order}", **tool_call(order)}
        for order in orders
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": int(time.time()),
        "model": "mock",
        "status": "completed",
        "instructions": request.get("instructions"),
        "tools": request["tools"],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "output": [item | {"status": "completed"} for item in calls or [message]],
    }


class MockModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls: list[Call] = []


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        context = context_of(request)
        role, last = context[-1]
        orders = re.findall(r"order (\d+)", last) if role == "user" and isinstance(last, str) else []
        number = len(self.server.calls) + 1
        text = f"Reply {number}."
        self.server.calls.append(Call(context, f"call_{orders[0]}" if orders else text))

        if self.path.endswith("/responses"):
            answer = response(request, number, text, orders)
        else:
            answer = completion(number, text, orders)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write((as_stream(answer) if request.get("stream") else json.dumps(answer)).encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
