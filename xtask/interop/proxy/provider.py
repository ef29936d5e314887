"""A stand-in for four providers on loopback. It follows a script, and keeps all that it got and sent."""

import gzip
import itertools
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUESTION = "Where is order 1042?"
NEXT = "And when will it come?"
KEY = "made-up-key-of-the-tests"
USAGE = {"input_tokens": 9, "output_tokens": 5}


def chat(number, text, tool):
    message = {"role": "assistant", "content": text}
    if tool:
        function = {"name": tool["name"], "arguments": json.dumps(tool["input"])}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    head = {"id": f"chatcmpl-{number}", "created": 1, "model": "mock"}
    end = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
    deltas = [{"role": "assistant", "content": text[:4]}, {"content": text[4:]}]
    deltas += [{"tool_calls": [{"index": 0, **call}]} for call in message.get("tool_calls", [])]
    choices = [{"index": 0, "delta": delta} for delta in deltas] + [end | {"delta": {}}]
    events = [head | {"object": "chat.completion.chunk", "choices": [choice]} for choice in choices]
    return head | {"object": "chat.completion", "choices": [end | {"message": message}]}, [*events, "[DONE]"]


def responses(number, text, tool):
    part = {"type": "output_text", "text": text, "annotations": []}
    items = [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}]
    if tool:
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        names = {key: value for key, value in tool.items() if key != "input"}
        items.append(call | names | {"arguments": json.dumps(tool["input"])})
    items = [item | {"status": "completed"} for item in items]
    head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": "mock"}
    whole = head | {"status": "completed", "output": items}
    events = [{"type": "response.created", "response": head | {"status": "in_progress", "output": []}}]
    for index, item in enumerate(items):
        for stage in ("added", "done"):
            events.append({"type": f"response.output_item.{stage}", "output_index": index, "item": item})
    return whole, [*events, {"type": "response.completed", "response": whole}]


def anthropic(number, text, tool):
    blocks = [
        {"type": "thinking", "thinking": "Let me see.", "signature": f"signed{number}"},
        {"type": "text", "text": text},
    ]
    if tool:
        blocks.append({"type": "tool_use", "id": f"toolu_{number}", **tool})
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "usage": USAGE}
    stop = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None}
    events = [{"type": "message_start", "message": head | {"content": []}}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        members = [name for name in ("thinking", "signature", "text") if name in block]
        deltas = [{"type": f"{name}_delta", name: block[name]} for name in members]
        empty = block | dict.fromkeys(members, "")
        if "input" in block:
            deltas.append({"type": "input_json_delta", "partial_json": json.dumps(block["input"])})
            empty["input"] = {}
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": USAGE}, {"type": "message_stop"}]
    return head | stop | {"content": blocks}, events


def gemini(number, text, tool):
    def chunk(parts, **end):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **end}
        return {"responseId": f"gen-{number}", "modelVersion": "mock", "candidates": [candidate]}

    calls = [{"functionCall": {"name": tool["name"], "args": tool["input"]}}] if tool else []
    events = [chunk([{"text": text[:4]}]), chunk([{"text": text[4:]}, *calls], finishReason="STOP")]
    return chunk([{"text": text}, *calls], finishReason="STOP"), events


PROTOCOLS = {"/completions": chat, "/responses": responses, "/messages": anthropic, "Content": gemini}


def as_event(event):
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


class Provider(ThreadingHTTPServer):
    """Has the main agent call each of `tools` in turn. All else gets words."""

    def __init__(self, tools=()):
        super().__init__(("127.0.0.1", 0), Handler)
        self.tools = list(tools)
        self.numbers = itertools.count(1)
        self.exchanges = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def as_upstreams(self):
        """The options that put it in the place of every built-in upstream."""
        return [f"--upstream={name}={self.url}" for name in ("openai", "anthropic", "gemini")]

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        path = self.path.split("?")[0]
        protocol = next((answer for end, answer in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None or self.command != "POST":
            return self.answer(body, None, "application/json", [b'{"input_tokens": 9, "totalTokens": 9}'])
        request = json.loads(body)
        is_subagent = "x-claude-code-agent-id" in self.headers or "x-codex-parent-thread-id" in self.headers
        is_main = QUESTION.encode() in body and b'"tools"' in body and not is_subagent
        tool = self.server.tools.pop(0) if is_main and self.server.tools else None
        number = next(self.server.numbers)
        text = f"Reply {number}: voilà ☃."
        whole, events = protocol(number, text, tool)
        if request.get("stream") or "stream" in path:
            self.answer(body, text, "text/event-stream", [as_event(event) for event in events])
        else:
            self.answer(body, text, "application/json", [json.dumps(whole).encode()])

    do_GET = do_HEAD = do_POST

    def answer(self, body, text, media_type, pieces):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Transfer-Encoding", "chunked")
        if media_type == "application/json" and "gzip" in self.headers.get("Accept-Encoding", ""):
            self.send_header("Content-Encoding", "gzip")
            pieces = [gzip.compress(b"".join(pieces))]
        self.end_headers()
        pieces = [] if self.command == "HEAD" else [*pieces, b""]
        self.server.exchanges.append(
            {
                "path": self.path,
                "headers": self.headers.items(),
                "request": body.decode("latin-1"),
                "response": b"".join(pieces).decode("latin-1"),
                "reply": text,
            }
        )
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def log_message(self, *arguments):
        pass
