"""The conversation that every agent has, and its one tool."""

import json
from pathlib import Path

SCRIPT: dict[str, str] = json.loads(Path(__file__).with_name("conversation.json").read_text())
IMAGE_URL = f"data:image/png;base64,{SCRIPT['image']}"


def lookup_order(order_id: int) -> str:
    """Look up an order."""
    return f"Order {order_id} went to 14 Example Lane."
