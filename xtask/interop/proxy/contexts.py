"""A request and a sealed context in one form: each part's role and values, in order.

It knows little of any protocol, so that it does not share the readers' mistakes.
"""

import json

HISTORY = ("messages", "input", "contents")
SYSTEM = ("system", "instructions", "systemInstruction")
# These say how to send the reply or whose it is, and reach no model.
NO_CONTEXT = ("model", "stream", "metadata", "client_metadata", "prompt_cache_key", "store", "include")
MARKERS = ("type", "role", "status", "index", "cache_control", "internal_chat_message_metadata_passthrough")
# What ties a tool's result to its call is beside the result, and not in its text.
TIES = ("id", "call_id", "tool_use_id", "tool_call_id")
ROLES = {"developer": "system", "model": "assistant"}


def values(part):
    if isinstance(part, dict):
        if "thoughtSignature" in part:
            # Gemini takes these bytes in either alphabet of Base64, and the record has the standard one.
            part = part | {"thoughtSignature": part["thoughtSignature"].replace("_", "/").replace("-", "+")}
        members = [member for key, member in part.items() if key not in MARKERS + TIES]
        return [value for member in members for value in values(member)]
    if isinstance(part, list):
        return [value for item in part for value in values(item)]
    if isinstance(part, str) and part.startswith(("{", "[")):
        try:
            return values(json.loads(part))
        except ValueError:
            pass
    return [] if part in (None, "") else [str(part)]


def parts_of(turn, role):
    if isinstance(turn, list):
        return [part for item in turn for part in parts_of(item, role)]
    if isinstance(turn, str):
        return [(role, turn)]
    kind = turn.get("type", "")
    if "functionResponse" in turn:
        return [("tool", turn["functionResponse"]["response"])]
    if kind in ("tool_result", "function_call_output"):
        return parts_of(turn.get("content", turn.get("output")), "tool")
    if "tools" in turn:
        return [("tools", turn["tools"])]
    role = turn.get("role", "assistant" if kind == "function_call" else role)
    role = ROLES.get(role, role)
    if role != "assistant" and ("content" in turn or "parts" in turn):
        return parts_of(turn.get("content", turn.get("parts")), role)
    return [(role, turn)]


def in_one_form(parts):
    """A reply may come back in other pieces than it was written in, so only its characters count."""
    form = []
    for role, part in parts:
        if role == "assistant":
            before = form.pop()[1] if form and form[-1][0] == role else ""
            form.append((role, "".join(sorted(before + "".join(values(part))))))
        elif values(part):
            form.append((role, sorted(values(part))))
    return form


def as_sent(request):
    settings = {key: value for key, value in request.items() if key not in (*HISTORY, *SYSTEM, *NO_CONTEXT)}
    parts = parts_of([request[key] for key in SYSTEM if request.get(key)], "system")
    parts = [("system", part) for _, part in parts]
    parts += [("tools", settings.pop("tools", None)), ("settings", settings)]
    return in_one_form(parts + parts_of([request[key] for key in HISTORY if key in request], "user"))


def on_record(turns):
    roles = {"unmatched_reply": "assistant"}
    return in_one_form((roles.get(turn["role"], turn["role"]), turn["text"]) for turn in turns)
