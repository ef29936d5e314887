"""A loop on the bare OpenAI SDK, with no conversation id."""

import json
from typing import Any

from openai import OpenAI
from support import SCRIPT, lookup_order

schema = {"type": "object", "properties": {"order_id": {"type": "integer"}}}
tools: Any = [{"type": "function", "function": {"name": "lookup_order", "parameters": schema}}]
messages: list[Any] = [{"role": "system", "content": SCRIPT["system"]}]
client = OpenAI()

for turn in SCRIPT["first"], SCRIPT["second"]:
    messages.append({"role": "user", "content": turn})
    while messages[-1]["role"] != "assistant":
        completion = client.chat.completions.create(model="mock", messages=messages, tools=tools)
        reply = completion.choices[0].message.model_dump(exclude_none=True)
        messages.append(reply)
        for call in reply.get("tool_calls", []):
            result = lookup_order(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
