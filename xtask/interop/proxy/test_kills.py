"""The proxy is killed at random moments under load, and loses nothing that anyone was sent."""

import itertools
import json
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException

from processes import serving, started
from provider import Provider

KILLS = 100
CLIENTS = 8
CLOSING_EVENTS = (b"data: [DONE]", b'data: {"type": "message_stop"}')


def converse(url, name, replies):
    """Asks until the proxy is gone. A reply is whole at its closing event, as for a real client."""
    path = ["/chat/completions", "/messages"][name[1] % 2]
    streams = name[1] % 4 < 2
    connection = HTTPConnection(url.removeprefix("http://"), timeout=60)
    messages = []
    try:
        for turn in itertools.count():
            messages.append({"role": "user", "content": f"Question {name} {turn}"})
            body = json.dumps({"model": "mock", "stream": streams, "messages": messages})
            connection.request("POST", f"/session/{name[0]}-{name[1]}/proxy/openai/v1{path}", body)
            response = connection.getresponse()
            assert response.status == 200
            received = b""
            while line := response.readline():
                received += line
                if line.startswith(CLOSING_EVENTS) or not streams and line.endswith(b"}"):
                    replies.append(int(re.search(rb'"(?:chatcmpl-|msg_)(\d+)', received)[1]))
            response.close()
            messages.append({"role": "assistant", "content": "Something else."})
    except (OSError, HTTPException):
        connection.close()


def test_every_request_that_left_and_every_reply_that_arrived_is_on_record(ctxseal):
    moments = random.Random(26)
    replies = []
    with started(Provider()) as provider, ThreadPoolExecutor(CLIENTS) as pool:
        for kill in range(KILLS):
            with serving(ctxseal, *provider.as_upstreams()) as (_, url):
                # However slow the machine is, the moment falls after a request has left or a reply has come.
                progress = replies if kill % 2 else provider.exchanges
                before = len(progress)
                clients = [pool.submit(converse, url, (kill, number), replies) for number in range(CLIENTS)]
                while len(progress) == before and not any(client.done() for client in clients):
                    time.sleep(0.002)
                time.sleep(moments.uniform(0, 0.08))
            for client in clients:
                client.result()

    questions = {
        json.loads(exchange["request"])["messages"][-1]["content"] for exchange in provider.exchanges
    }
    assert len(questions) > len(replies) >= KILLS // 2
    episodes = ctxseal("list")["episodes"]
    on_record = "".join(json.dumps(ctxseal("read", episode["episode_id"])) for episode in episodes)
    assert questions <= set(re.findall(r"Question \(\d+, \d+\) \d+", on_record))
    assert set(replies) <= {int(number) for number in re.findall(r"Reply (\d+): voil", on_record)}
    ctxseal("check")
    print(f"{len(questions)} requests left, and {len(replies)} replies arrived whole")
