"""One conversation in each log format, built or validated by its publisher's own types."""

import base64
import json

import pytest
import rfc8785
from anthropic import types as anthropic
from mcp import types as mcp
from openai.types import chat, responses
from pydantic import TypeAdapter

SYSTEM, QUESTION, ANSWER = "Be brief.", 'Is "cafe\u0301" open?\r\n', "Yes \U0001f44d"
RESULT, HIT = '{"open": true, "until": 1.50}', "Open daily.\n"
PDF, PNG = b"%PDF-1.7\n\xff\x00", b"\x89PNG\r\n\x1a\n"
PDF64, PNG64 = (base64.b64encode(data).decode() for data in (PDF, PNG))
GIVEN = [
    ("attachment", SYSTEM.encode()),
    ("external", QUESTION.encode()),
    ("attachment", PDF),
    ("attachment", PNG),
    ("tool_output", RESULT.encode()),
]


def valid(kind, values):
    """`values`, if validation keeps every member. Dumping drives the SDKs' lazy iterables."""
    adapter = TypeAdapter(kind)
    for value in values:
        assert plain(adapter.validate_python(value)) == value
    return values


def plain(value):
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    return [*map(plain, value)] if hasattr(value, "__iter__") and not isinstance(value, str) else value


def dump(model):
    return model.model_dump(mode="json", by_alias=True)


def given(ctxseal, *lines):
    recorded = ctxseal("record", ctxseal.write("log.jsonl", *lines), "--seal", "all_external")
    [episode] = recorded["episodes"]
    shown = ctxseal("show", episode["episode_id"])
    contents = [
        (entry["entry_type"], entry["content_hash"] and ctxseal.run("cat", entry["entry_id"]))
        for entry in shown["context_entries"]
    ]
    return contents, ctxseal("read", episode["episode_id"])["turns"][-1]["text"]


def openai_chat():
    parts = [
        {"type": "text", "text": QUESTION},
        {"type": "file", "file": {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{PDF64}"}},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG64}"}},
    ]
    call = {"id": "1", "type": "function", "function": {"name": "hours", "arguments": "{}"}}
    turns = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": parts},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": RESULT},
    ]
    answer = chat.ChatCompletionMessage(role="assistant", content=ANSWER)
    return [{"messages": [*valid(chat.ChatCompletionMessageParam, turns), dump(answer)]}]


def anthropic_message(*content):
    usage = anthropic.Usage(input_tokens=1, output_tokens=1)
    return dump(
        anthropic.Message(id="m", type="message", role="assistant", model="m", content=content, usage=usage)
    )


def anthropic_whole():
    parts = [
        {"type": "text", "text": QUESTION},
        {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": PDF64}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG64}},
    ]
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": RESULT}]}
    turns = [
        {"role": "user", "content": parts},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "hours", "input": {}}]},
        {"role": "user", "content": [result]},
    ]
    answer = anthropic_message(anthropic.TextBlock(type="text", text=ANSWER))
    return [{"system": SYSTEM, "messages": [*valid(anthropic.MessageParam, turns), answer]}]


def anthropic_lines():
    turns = [{"role": "system", "content": SYSTEM}, *anthropic_whole()[0]["messages"]]
    lines = [{"type": turn["role"], "timestamp": "2026-01-01T00:00:00Z", "message": turn} for turn in turns]
    return [{"type": "summary", "summary": "Hours"}, *lines, {"type": "progress"}]


def openai_response(*output):
    settings = {"model": "m", "parallel_tool_calls": False, "tool_choice": "auto", "tools": []}
    return dump(responses.Response.model_construct(id="r", object="response", output=[*output], **settings))


def openai_responses():
    parts = [
        {"type": "input_text", "text": QUESTION},
        {"type": "input_file", "filename": "a.pdf", "file_data": f"data:application/pdf;base64,{PDF64}"},
        {"type": "input_image", "detail": "auto", "image_url": f"data:image/png;base64,{PNG64}"},
    ]
    items = [
        {"role": "user", "content": parts},
        {"type": "function_call", "call_id": "1", "name": "hours", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": RESULT},
    ]
    text = responses.ResponseOutputText(type="output_text", text=ANSWER, annotations=[])
    answer = responses.ResponseOutputMessage(
        id="m", type="message", role="assistant", status="completed", content=[text]
    )
    return [
        {"instructions": SYSTEM, "input": valid(responses.ResponseInputItemParam, items)},
        openai_response(answer),
    ]


@pytest.mark.parametrize("log", [openai_chat, anthropic_whole, anthropic_lines])
def test_one_conversation_retains_the_same_bytes_in_each_format(ctxseal, log):
    assert given(ctxseal, *log()) == (GIVEN, ANSWER)


def test_a_call_retains_those_too_and_the_earlier_reply_that_it_was_sent(ctxseal):
    echo = ("external", rfc8785.dumps({"type": "tool_call", "id": "1", "name": "hours", "arguments": {}}))
    assert given(ctxseal, *openai_responses()) == ([*GIVEN[:-1], echo, GIVEN[-1]], ANSWER)


def test_a_search_hit_is_the_same_retrieval_in_each_format(ctxseal):
    hit = {
        "type": "search_result",
        "source": "kb:1",
        "title": "T",
        "content": [{"type": "text", "text": HIT}],
    }
    search = responses.ResponseFileSearchToolCall(
        id="s",
        type="file_search_call",
        status="completed",
        queries=["q"],
        results=[{"file_id": "f", "text": HIT}],
    )
    resource = mcp.ReadResourceResult(contents=[mcp.TextResourceContents(uri="kb:1", text=HIT)])
    for log in [
        valid(anthropic.MessageParam, [{"role": "user", "content": [hit]}]),
        openai_response(search),
        dump(mcp.JSONRPCResponse(jsonrpc="2.0", id=1, result=dump(resource))),
    ]:
        assert given(ctxseal, log)[0][-1] == ("retrieval", HIT.encode())


def test_anthropic_server_tools(ctxseal):
    hit = {"type": "web_search_result", "url": "https://a.example", "title": "T", "encrypted_content": "x"}
    page = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": HIT}}
    fetched = {"type": "web_fetch_result", "url": "https://a.example", "content": page}
    message = anthropic_message(
        anthropic.WebSearchToolResultBlock(type="web_search_tool_result", tool_use_id="1", content=[hit]),
        anthropic.WebFetchToolResultBlock(type="web_fetch_tool_result", tool_use_id="2", content=fetched),
    )
    canonical = rfc8785.dumps(hit)
    assert given(ctxseal, [message])[0] == [("retrieval", canonical), ("external", HIT.encode())]


def test_mcp_tool_results(ctxseal):
    call = mcp.CallToolRequestParams(name="hours", arguments={})
    blocks = [
        mcp.TextContent(text=RESULT),
        mcp.ImageContent(data=PNG64, mime_type="image/png"),
        mcp.EmbeddedResource(resource=mcp.BlobResourceContents(uri="file:a.pdf", blob=PDF64)),
        mcp.ResourceLink(name="b", uri="file:b.pdf"),
    ]
    result = mcp.CallToolResult(content=blocks, structured_content=json.loads(RESULT))
    traffic = [
        mcp.JSONRPCRequest(jsonrpc="2.0", id="a", method="tools/call", params=dump(call)),
        mcp.JSONRPCNotification(jsonrpc="2.0", method="notifications/progress"),
        mcp.JSONRPCResponse(jsonrpc="2.0", id="a", result=dump(result)),
    ]
    contents, _ = given(ctxseal, *map(dump, traffic))
    link = rfc8785.dumps(dump(blocks[-1]))
    assert contents == [("tool_output", content) for content in (RESULT.encode(), PNG, PDF, link, None)]
