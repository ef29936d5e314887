"""Opens pages in Chromium, and in Firefox where it is installed. `cargo xtask browser` runs these."""

import os
import re
import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest
from firefox import Firefox
from playwright.sync_api import sync_playwright

AXE = Path(__file__).parents[3] / "crates/web/page/node_modules/axe-core/axe.min.js"
ANSWERED = """() => new Promise(function wait(resolve) {
    document.querySelector("#status").textContent === "Checking…" ? setTimeout(wait, 10, resolve) : resolve();
})"""
# Firefox cannot be told to emulate a medium, so the style sheet's conditions are decided for both.
EMULATE = """medium => {
    for (const { media } of document.styleSheets[0].cssRules) {
        if (/screen|print/.test(media?.mediaText)) {
            const { mediaText } = media;
            const holds = mediaText.includes(medium) || (medium === "dark" && mediaText === "screen");
            media.mediaText = holds ? "all" : "not all";
        }
    }
}"""
TRANSFER = """([kind, name, text]) => {
    const data = new DataTransfer();
    name ? data.items.add(new File([text], name)) : data.setData("text/plain", text);
    const event = new Event(kind, { bubbles: true });
    document.body.dispatchEvent(Object.assign(event, { dataTransfer: data, clipboardData: data }));
}"""


@pytest.fixture(scope="session")
def chromium():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in $CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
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
        """Gives a file to a fresh verify.html, with pasted roots and any other files."""
        self.open(os.environ["CTXSEAL_WEB"])
        if roots:
            self.paste(roots)
        return self.choose(*files.values(), name)

    def choose(self, *names):
        self.page.set_input_files("#files", [self.folder / name for name in names])
        return self.answered()

    def drop(self, name):
        self.evaluate(TRANSFER, ["drop", name, (self.folder / name).read_text()])
        return self.answered()

    def paste(self, text):
        self.evaluate(TRANSFER, ["paste", None, text])
        return self.answered()

    def click(self, selector):
        self.evaluate("selector => document.querySelector(selector).click()", selector)
        return self

    def remove(self, name):
        return self.click(f"[aria-label='Remove {name}']").answered()

    def when_there(self, selector):
        """Waits for a page with this element, as after a step back in the history."""
        deadline = time.monotonic() + 60
        while not self.each(selector) and time.monotonic() < deadline:
            time.sleep(0.05)
        return self

    def answered(self):
        self.evaluate(ANSWERED)
        return self

    def emulate(self, medium):
        """Styles the page for `print` or for the `dark`, until it is opened again."""
        self.evaluate(EMULATE, medium)
        return self

    def colour(self):
        script = "() => getComputedStyle(document.querySelector('.verdict h1')).color"
        red, green, blue = map(int, re.findall(r"\d+", self.evaluate(script)))
        if blue > green > red:
            return "grey"
        return "green" if green > red else "red" if red > 4 * green else "amber"

    def is_in_view(self, selector):
        script = """selector => {
            const { top, bottom } = document.querySelector(selector).getBoundingClientRect();
            return top >= -1 && top < bottom && bottom <= innerHeight + 1;
        }"""
        return self.evaluate(script, selector)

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
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        assert [(found["id"], found["nodes"][0]["html"][:200]) for found in serious] == []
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

    def record(*lines, options=()):
        log = ctxseal.write("log.jsonl", *lines)
        (episode,) = ctxseal("record", log, "--seal", "declared_only", *options)["episodes"]
        turns = ctxseal("read", episode["episode_id"])["turns"]
        return episode["episode_id"], episode["episode_root_hash"], [turn["id"] for turn in turns]

    return record
