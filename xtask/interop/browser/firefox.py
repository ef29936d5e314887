"""A stock Firefox, over WebDriver BiDi. Playwright drives only its own build of it."""

import itertools
import json
import re
import subprocess
import threading
from contextlib import ExitStack

from websockets.sync.client import connect

# What would otherwise call its maker at every start.
QUIET = {"network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False}


class Firefox:
    """One tab, with the few methods of Playwright's `Page` that the tests share."""

    def __init__(self, program, profile):
        prefs = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in QUIET.items())
        (profile / "user.js").write_text("".join(prefs))
        command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        address = next(found[0] for line in self.process.stderr if (found := re.search(r"ws://\S+", line)))
        threading.Thread(target=self.process.stderr.read, daemon=True).start()
        self.resources = ExitStack()
        connection = connect(f"{address}/session", max_size=None, proxy=None, ping_interval=None)
        self.socket = self.resources.enter_context(connection)
        self.ids, self.events = itertools.count(), []
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        events = ["network.beforeRequestSent", "browsingContext.userPromptOpened", "log.entryAdded"]
        self.send("session.subscribe", events=events, contexts=[self.tab])

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            event = message["params"]
            self.events.append(event.get("request", {}).get("url") or event.get("text") or "dialog")
        assert message["type"] == "success", message
        return message["result"]

    def run(self, script):
        outcome = self.send(
            "script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=True
        )
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return outcome["result"]

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"Promise.resolve(({function})({json.dumps(argument)}))"
        return json.loads(self.run(f"{call}.then(value => JSON.stringify(value ?? null))")["value"])

    def set_input_files(self, selector, paths):
        element = {"sharedId": self.run(f"document.querySelector('{selector}')")["sharedId"]}
        self.send("input.setFiles", context=self.tab, element=element, files=[str(path) for path in paths])

    def go_back(self):
        self.send("browsingContext.traverseHistory", context=self.tab, delta=-1)

    def set_viewport_size(self, size):
        self.send("browsingContext.setViewport", context=self.tab, viewport=size)

    def close(self):
        self.resources.close()
        self.process.terminate()
        self.process.wait()
