"""Every string of every item, part and block in the publishers' SDKs is accounted for.

The lists here are written from the SDKs' descriptions, apart from the readers' own. A type that is new
to an SDK is unknown to the readers, so `all_external` is refused and the test fails.
"""

import base64
import re

import pytest
from anthropic import types as anthropic
from mcp import types as mcp
from openai.types import beta, chat, responses

from marked import mark, members, shapes

# Items that a model writes, and the parts that it writes when they are in an assistant's message.
WRITTEN_ITEMS = re.compile(r"<(\w+_call|reasoning|program|mcp_approval_request)>")
WRITTEN_PARTS = re.compile(r"<(text|output_text|input_text|refusal|\w*thinking|\w*tool_use)>")

# What the provider puts inside them.
GIVEN_INSIDE = re.compile(r"\b(results?|outputs?|error|sources|skills|pending_safety_checks|cited_text)\b")

# Ids, names, settings and interface details, by the end of their path.
BOOKKEEPING = re.compile(
    r"""(^|\ )(
        id | \w+_id | toolUseId | name | namespace | toolset_name | server_label | recipient | filename
        | author | file_url | model | created_by | status | signature | retrieved_at | mimeType | format\ type
        | (agent|caller|usage|logprobs|_meta|container|stop_details|input_transformations|diagnostics)\b.*
        | <file_search_call>\ results\ attributes.* | <fallback>.* | stop_sequence | system_fingerprint
        | (moderation|metadata)\b.*
        # For the client's interface, not its model.
        | annotations\ lastModified | resultType
        # A citation points into a document that has its own entry.
        | citations\ <\w+>\ \w+
        # Secrets that only the provider sees.
        | <mcp>\ (authorization|headers\ key) | domain_secrets.*
    )$""",
    re.VERBOSE,
)

# The members of a request that a model reads. Any other is a setting.
GIVEN_BESIDE = re.compile(
    r"(system|instructions|tools|functions|prediction|response_format|prompt variables|text format"
    r"|output_config format|previous_response_id|thread|compaction .*instructions"
    r"|context_management .*instructions)\b"
)


def record(ctxseal, lines):
    """The bytes and sources of the entries and gaps, and the text of the messages."""
    log = ctxseal.write("log.jsonl", *lines)
    recorded = ctxseal("record", log, "--seal", "all_external")
    found = {"entry": b"", "message": b""}
    for episode in recorded["episodes"]:
        for turn in ctxseal("read", episode["episode_id"])["turns"]:
            found["entry"] += (turn.get("source_ref") or "").encode()
            if turn["kind"] != "gap":
                text = turn["text"]
                found[turn["kind"]] += ctxseal.run("cat", turn["id"]) if text is None else text.encode()
    return found


def is_written(path):
    """Whether a model wrote the string at `path`, which starts with a role or an item's type."""
    types = [step for step in path[1:] if step.startswith("<") and step != "<message>"]
    if path[0] == "assistant":
        is_content = "content" in path[:3]
        return not (is_content and types) or WRITTEN_PARTS.fullmatch(types[0]) and path[-1] != "cited_text"
    return types and WRITTEN_ITEMS.fullmatch(types[0]) and not GIVEN_INSIDE.search(" ".join(path[2:]))


def misplaced(found, paths):
    wrong = set()
    for marker, path in paths.items():
        text, words = marker.encode(), " ".join(path)
        is_given = text in found["entry"] or base64.b64decode(text) in found["entry"]
        is_said = text in found["message"]
        if is_written(path):
            is_right = is_said or BOOKKEEPING.search(words)
        elif is_said:
            is_right = path[0] == "assistant" and len(path) <= 3 and BOOKKEEPING.search(words)
        else:
            is_right = is_given or BOOKKEEPING.search(words)
        if not is_right:
            wrong.add(f"{words}: {'in a message' if is_said else 'in an entry' if is_given else 'lost'}")
    return sorted(wrong)


def turns(kind, paths):
    return [mark(shape, paths, (shape.get("role") or "item",)) for shape in shapes(kind)]


@pytest.mark.parametrize(
    ("key", "kind"),
    [
        ("messages", chat.ChatCompletionMessageParam),
        ("messages", chat.ChatCompletionMessage),
        ("input", responses.ResponseInputItemParam),
        ("output", responses.ResponseOutputItem),
        ("input", beta.BetaResponseInputItemParam),
        ("output", beta.BetaResponseOutputItem),
        ("messages", anthropic.MessageParam),
        ("messages", anthropic.Message),
        ("messages", anthropic.beta.BetaMessageParam),
        ("messages", anthropic.beta.BetaMessage),
    ],
)
def test_each_string_of_each_turn(ctxseal, key, kind):
    paths = {}
    found = record(ctxseal, [{key: turns(kind, paths)}])
    assert paths
    assert misplaced(found, paths) == []


@pytest.mark.parametrize(
    "kind",
    [
        chat.completion_create_params.CompletionCreateParamsBase,
        responses.response_create_params.ResponseCreateParamsBase,
        beta.response_create_params.ResponseCreateParamsBase,
        anthropic.message_create_params.MessageCreateParamsBase,
        anthropic.beta.message_create_params.MessageCreateParamsBase,
    ],
)
def test_each_member_of_a_request(ctxseal, kind):
    paths, fields = {}, dict(members(kind))
    key = "messages" if fields.pop("messages", None) else fields.pop("input") and "input"
    history = {key: [{"role": "user", "content": "Hi"}]}
    requests = [history | mark({name: own}, paths) for name in fields for own in shapes(fields[name])]
    given = {marker: ("user", *path) for marker, path in paths.items() if GIVEN_BESIDE.match(" ".join(path))}
    assert given
    assert misplaced(record(ctxseal, requests), given) == []


@pytest.mark.parametrize("kind", [chat.ChatCompletion, responses.Response])
def test_each_member_of_a_response_is_known(ctxseal, kind):
    assert record(ctxseal, [mark(shapes(kind)[0], {})])["message"]


def test_each_event_of_a_responses_stream_is_known(ctxseal):
    kinds = {shape["type"] for shape in shapes(responses.ResponseStreamEvent)}
    ends = {"response.completed", "response.incomplete", "response.failed", "error"}
    event = {"item": {"role": "assistant", "content": "Hello"}, "output_index": 0}
    between = sorted(kinds - ends - {"response.created", "response.output_item.done"})
    order = ["response.created", *between, "response.output_item.done"]
    events = []
    for end in sorted(ends):
        # Equal replies under one id would be one call.
        members = event | {"response": {"id": end, "object": "response"}}
        events += [{"type": kind} | ({} if kind == "error" else members) for kind in [*order, end]]
    assert record(ctxseal, events)["message"] == b"Hello" * len(ends)


@pytest.mark.parametrize(
    "kind",
    [mcp.CallToolResult, mcp.ReadResourceResult, mcp.GetPromptResult, mcp.ListToolsResult],
)
def test_each_string_of_an_mcp_result(ctxseal, kind):
    paths = {}
    results = [mark(shape, paths, ("user",)) for shape in shapes(kind)]
    found = record(ctxseal, [{"jsonrpc": "2.0", "id": 1, "result": result} for result in results])
    for_the_client = {("user", "description"), ("user", "nextCursor")}
    assert misplaced(found, {own: path for own, path in paths.items() if path not in for_the_client}) == []


def test_each_string_of_an_mcp_request_for_sampling(ctxseal):
    paths, fields = {}, members(mcp.CreateMessageRequestParams)
    given = [{name: own} for name in ("messages", "systemPrompt", "tools") for own in shapes(fields[name])]
    request = {"jsonrpc": "2.0", "id": 1, "method": "sampling/createMessage"}
    found = record(ctxseal, [request | {"params": mark(params, paths, ("user",))} for params in given])
    assert misplaced(found, paths) == []


def test_each_mcp_method_and_result_is_known(ctxseal):
    requests = mcp.ClientRequest | mcp.ServerRequest | mcp.ClientNotification | mcp.ServerNotification
    requests |= mcp.GetTaskRequest | mcp.GetTaskPayloadRequest | mcp.CancelTaskRequest | mcp.ListTasksRequest
    results = shapes(mcp.ServerResult | mcp.ClientResult | mcp.CreateTaskResult | mcp.ListTasksResult)
    lines = [*shapes(requests | mcp.TaskStatusNotification), *({"result": own} for own in results)]
    assert record(ctxseal, [{"jsonrpc": "2.0", "id": 1} | mark(line, {}) for line in lines])["entry"]


def test_an_invented_item_is_named_and_nothing_is_stored(ctxseal):
    asked = {"model": "m", "input": [{"role": "user", "content": "Hi"}]}
    log = ctxseal.write("log.jsonl", asked, {"model": "m", "input": [{"type": "telepathy", "text": "Hi"}]})
    ctxseal.run("init")
    ctxseal.run("record", log, "--seal", "all_external", status=1)
    assert ctxseal("list")["episodes"] == []
    [warning] = ctxseal("record", log, "--seal", "declared_only")["warnings"]
    assert 'line 2: unknown item type "telepathy"' in warning
