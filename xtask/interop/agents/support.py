"""The conversation that every agent has, as the test wrote it down, and the agents' one tool."""

import json
import os
from pathlib import Path

from openinference.instrumentation import using_attributes

SCRIPT = json.loads(Path(os.environ["SCRIPT"]).read_text())
IMAGE_URL = f"data:image/png;base64,{SCRIPT['image']}"
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "integer"}}}


def labelled() -> using_attributes:
    return using_attributes(session_id=SCRIPT["session"], user_id=SCRIPT["user"])


def lookup_order(order_id: int) -> str:
    """Look up an order."""
    return f"Order {order_id} went to 14 Example Lane."
