"""Pydantic AI."""

import base64

from pydantic_ai import Agent, BinaryContent, ModelMessage
from support import SCRIPT, labelled, lookup_order

agent = Agent("openai-chat:mock", name="support", instructions=SCRIPT["system"], tools=[lookup_order])
opening = [*SCRIPT["opening"], BinaryContent(base64.b64decode(SCRIPT["image"]), media_type="image/png")]
history: list[ModelMessage] = []

for question in opening, *SCRIPT["questions"]:
    with labelled():
        result = agent.run_sync(question, message_history=history, conversation_id=SCRIPT["session"])
    history = result.all_messages()
