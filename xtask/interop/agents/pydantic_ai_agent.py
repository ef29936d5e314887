"""Pydantic AI, sending an image."""

import base64

from pydantic_ai import Agent, BinaryContent
from support import SCRIPT, lookup_order

agent = Agent("openai-chat:mock", name="support", instructions=SCRIPT["system"], tools=[lookup_order])
photo = BinaryContent(base64.b64decode(SCRIPT["image"]), media_type="image/png")
first = agent.run_sync([SCRIPT["first"], photo], conversation_id=SCRIPT["session"])
agent.run_sync(SCRIPT["second"], message_history=first.all_messages(), conversation_id=SCRIPT["session"])
