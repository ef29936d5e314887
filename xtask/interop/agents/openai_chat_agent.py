"""A loop on the OpenAI SDK's Chat Completions."""

import json
from typing import Any

from openai import OpenAI
from support import IMAGE_URL, SCHEMA, SCRIPT, labelled, lookup_order

tools: Any = [{"type": "function", "function": {"name": "lookup_order", "parameters": SCHEMA}}]
opening = [{"type": "text", "text": text} for text in SCRIPT["opening"]]
opening.append({"type": "image_url", "image_url": {"url": IMAGE_URL}})
messages: list[Any] = [{"role": "system", "content": SCRIPT["system"]}]
client = OpenAI()

for question in opening, *SCRIPT["questions"]:
    messages.append({"role": "user", "content": question})
    while messages[-1]["role"] != "assistant":
        with labelled():
            completion = client.chat.completions.create(model="mock", messages=messages, tools=tools)
        reply = completion.choices[0].message.model_dump(exclude_none=True)
        messages.append(reply)
        for call in reply.get("tool_calls", []):
            result = lookup_order(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
