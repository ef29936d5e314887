"""LangGraph's tool-calling agent."""

from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from support import IMAGE_URL, SCRIPT, labelled, lookup_order

agent = create_agent(
    ChatOpenAI(model="mock"), [lookup_order], system_prompt=SCRIPT["system"], checkpointer=InMemorySaver()
)
opening: list[Any] = [{"type": "text", "text": text} for text in SCRIPT["opening"]]
opening.append({"type": "image_url", "image_url": {"url": IMAGE_URL}})

for question in opening, *SCRIPT["questions"]:
    with labelled():
        agent.invoke(
            {"messages": [HumanMessage(question)]}, {"configurable": {"thread_id": SCRIPT["session"]}}
        )
