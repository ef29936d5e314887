"""Opens pages in Chromium, and in Firefox where it is installed. `cargo xtask browser` runs these."""

import os
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from firefox import Firefox
from playwright.sync_api import sync_playwright

AXE = Path(__file__).parents[3] / "crates/web/page/node_modules/axe-core/axe.min.js"
ANSWERED = """() => new Promise(function wait(resolve) {
    document.querySelector("#report h1, #status.notice") ? resolve() : setTimeout(wait, 20, resolve);
})"""


@pytest.fixture(scope="session")
def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in $CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    program = os.environ.get("FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
    if not program:
        pytest.skip("Firefox is not installed")
    with closing(Firefox(program, tmp_path_factory.mktemp("profile"))) as tab:
        yield tab


class Window:
    """One tab of either browser."""

    def __init__(self, page, folder):
        self.page, self.folder, self.evaluate = page, folder, page.evaluate

    def open(self, name):
        self.page.set_viewport_size({"width": 1100, "height": 800})
        self.page.goto((self.folder / name).as_uri())
        return self

    def check(self, name, roots="", **files):
        """Gives a file to verify.html, with a `key`, `policy` or `content` file, as its reader would."""
        self.open(os.environ["CTXSEAL_WEB"])
        self.evaluate("text => { document.querySelector('details').open = true; roots.value = text; }", roots)
        for role, file in [*files.items(), ("document", name)]:
            self.page.set_input_files(f"#{role}", self.folder / file)
        self.evaluate(ANSWERED)
        return self

    def each(self, selector, member="innerText"):
        script = "([selector, member]) => [...document.querySelectorAll(selector)].map(node => node[member])"
        return self.evaluate(script, [selector, member])

    def text(self, selector):
        return self.each(selector)[0]

    def is_usable(self):
        """Requires no serious finding of axe-core, and no sideways scrolling at 320 px."""
        self.evaluate(f"() => {{ {AXE.read_text()} }}")
        self.evaluate("() => document.querySelectorAll('details').forEach(fold => fold.open = true)")
        violations = self.evaluate("() => axe.run({resultTypes: ['violations']})")["violations"]
        serious = [own for own in violations if own["impact"] in ("serious", "critical")]
        assert [(own["id"], own["nodes"][0]["html"][:200]) for own in serious] == []
        self.page.set_viewport_size({"width": 320, "height": 640})
        return self.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(params=["chromium", "firefox"])
def window(request, ctxseal):
    """A tab that must fetch nothing, and show no dialog or error."""
    page, events = request.getfixturevalue(request.param), []
    if request.param == "firefox":
        page.events = events
    else:
        page = page.new_page()
        request.addfinalizer(page.close)
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
        page.on("pageerror", lambda error: events.append(str(error)))
    yield Window(page, ctxseal.folder)
    assert [event for event in events if not re.match(r"data:|blob:|file:///.*\.html$", event)] == []


@pytest.fixture
def record(ctxseal):
    """Records and seals events or conversations, and gives the episode, its root and its turns' ids."""

    def record(*lines):
        log = ctxseal.write("log.jsonl", *lines)
        (episode,) = ctxseal("record", log, "--keep-messages", "--seal", "declared_only")["episodes"]
        turns = ctxseal("read", episode["episode_id"])["turns"]
        return episode["episode_id"], episode["episode_root_hash"], [turn["id"] for turn in turns]

    return record
