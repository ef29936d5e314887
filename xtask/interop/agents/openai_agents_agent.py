"""The OpenAI Agents SDK."""

from typing import Any

from support import IMAGE_URL, SCRIPT, labelled, lookup_order

from agents import Agent, Runner, function_tool

agent = Agent(
    name="support", model="mock", instructions=SCRIPT["system"], tools=[function_tool(lookup_order)]
)
opening = [{"type": "input_text", "text": text} for text in SCRIPT["opening"]]
opening.append({"type": "input_image", "image_url": IMAGE_URL})
items: list[Any] = []

for question in opening, *SCRIPT["questions"]:
    items.append({"role": "user", "content": question})
    with labelled():
        items = Runner.run_sync(agent, items).to_input_list()
