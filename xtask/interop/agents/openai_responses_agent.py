"""A loop on the OpenAI SDK's Responses."""

import json
from typing import Any

from openai import OpenAI
from support import IMAGE_URL, SCHEMA, SCRIPT, labelled, lookup_order

tools: Any = [{"type": "function", "name": "lookup_order", "parameters": SCHEMA}]
opening = [{"type": "input_text", "text": text} for text in SCRIPT["opening"]]
opening.append({"type": "input_image", "image_url": IMAGE_URL})
items: list[Any] = []
client = OpenAI()

for question in opening, *SCRIPT["questions"]:
    items.append({"role": "user", "content": question})
    while items[-1].get("role") != "assistant":
        with labelled():
            response = client.responses.create(
                model="mock", instructions=SCRIPT["system"], input=items, tools=tools
            )
        items += [item.model_dump(exclude_none=True) for item in response.output]
        for call in response.output:
            if call.type == "function_call":
                result = lookup_order(**json.loads(call.arguments))
                items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
