"""One conversation through the SDK that is named: a tool call, a second turn and any subagent."""

import json
import sys

from provider import NEXT, QUESTION

POLICY = "Never promise a refund."
SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}


def lookup(order: str) -> str:
    """Finds an order."""
    return f"Order {order} has shipped."


def openai():
    from openai import OpenAI

    client = OpenAI()
    tools = [{"type": "function", "function": {"name": "lookup", "parameters": SCHEMA}}]
    messages = [{"role": "system", "content": POLICY}, {"role": "user", "content": QUESTION}]
    settings = {"model": "mock", "tools": tools, "temperature": 0.5}
    with client.chat.completions.stream(messages=messages, **settings) as stream:
        reply = stream.get_final_completion().choices[0].message
    call = reply.tool_calls[0]
    result = lookup(**json.loads(call.function.arguments))
    messages += [reply, {"role": "tool", "tool_call_id": call.id, "content": result}]
    reply = client.chat.completions.create(messages=messages, **settings).choices[0].message
    client.chat.completions.create(messages=[*messages, reply, {"role": "user", "content": NEXT}], **settings)


def anthropic():
    from anthropic import Anthropic

    client = Anthropic()
    messages = [{"role": "user", "content": QUESTION}]
    settings = {"model": "mock", "system": POLICY, "tools": [{"name": "lookup", "input_schema": SCHEMA}]}
    client.messages.count_tokens(messages=messages, **settings)
    with client.messages.stream(messages=messages, max_tokens=99, **settings) as stream:
        blocks = stream.get_final_message().content
    result = {"type": "tool_result", "tool_use_id": blocks[-1].id, "content": lookup(**blocks[-1].input)}
    messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [result]}]
    blocks = client.messages.create(messages=messages, max_tokens=99, **settings).content
    messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": NEXT}]
    client.messages.create(messages=messages, max_tokens=99, **settings)


def google_genai():
    from google import genai

    client = genai.Client()
    chat = client.chats.create(model="mock", config={"system_instruction": POLICY, "tools": [lookup]})
    list(chat.send_message_stream(QUESTION))
    chat.send_message(NEXT)


def openai_agents():
    from agents import Agent, Runner, function_tool

    courier = Agent(name="courier", model="mock", instructions="Know where each van is.")
    tools = [function_tool(lookup), courier.as_tool("courier", "Asks the courier.")]
    agent = Agent(name="support", model="mock", instructions=POLICY, tools=tools)
    history = Runner.run_sync(agent, QUESTION).to_input_list()
    Runner.run_sync(agent, [*history, {"role": "user", "content": NEXT}])


globals()[sys.argv[1]]()
