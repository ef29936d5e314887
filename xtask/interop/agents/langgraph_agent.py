"""LangGraph's tool-calling agent, sending an image."""

from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from support import IMAGE_URL, SCRIPT, lookup_order

agent = create_agent(
    ChatOpenAI(model="mock"), [lookup_order], system_prompt=SCRIPT["system"], checkpointer=InMemorySaver()
)
photo = {"type": "image_url", "image_url": {"url": IMAGE_URL}}
for turn in HumanMessage([{"type": "text", "text": SCRIPT["first"]}, photo]), HumanMessage(SCRIPT["second"]):
    agent.invoke({"messages": [turn]}, {"configurable": {"thread_id": SCRIPT["session"]}})
