"""The web interface, as someone with no terminal uses it."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).parents[3] / "crates/web/page/node_modules/axe-core/axe.min.js"
MARKUP = "\"'></bdi></div><script>alert(1)</script><img src=/x>"


class User:
    """An empty browser that has opened the link of `ctxseal ui`. It acts by keyboard alone."""

    def __init__(self, page, link, folder):
        self.page, self.folder = page, folder
        page.goto(link)
        page.wait_for_url(link.split("sign-in")[0])

    def reach(self, role, name, index=0):
        """Presses Tab until that control has the focus."""
        control = self.page.get_by_role(role, name=name).nth(index).element_handle()
        for _ in range(300):
            if control.evaluate("node => node === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"the keyboard does not reach {name}")

    def press(self, role, name, index=0):
        self.reach(role, name, index)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def tick(self, name, index=0):
        self.reach("checkbox", name, index)
        self.page.keyboard.press("Space")

    def type(self, name, text, role="textbox"):
        self.reach(role, name)
        self.page.keyboard.insert_text(text)

    def download(self, name):
        self.reach("button", name)
        with self.page.expect_download() as download:
            self.page.keyboard.press("Enter")
        path = self.folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def sees(self, *texts):
        """Requires these texts, no finding of axe-core, and no sideways scrolling on a phone."""
        for text in texts:
            expect(self.page.locator("main")).to_contain_text(text)
        self.page.evaluate(f"() => {{ {AXE.read_text()} }}")
        for scheme, width in [("dark", 320), ("light", 1200)]:
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": 800})
            found = self.page.evaluate("() => axe.run({resultTypes: ['violations'], preload: false})")[
                "violations"
            ]
            assert [(rule["id"], rule["nodes"][0]["html"][:200]) for rule in found] == []
            assert self.page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def served(ctxseal):
    """The link of a server over the scratch store."""
    words = [*ctxseal.words, "--json", "ui", "--listen", "127.0.0.1:0", "--by", "desk"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield json.loads(server.stdout.readline())["link"]
        server.terminate()


@pytest.fixture
def user(chromium, ctxseal, served):
    page, problems = chromium.new_page(), []
    page.on("dialog", lambda dialog: (problems.append("dialog"), dialog.dismiss()))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
    yield User(page, served, ctxseal.folder)
    page.close()
    assert problems == []


def chat(ctxseal, subject, *texts, seal=True):
    """Records a transcript in which the user and the agent take turns."""
    messages = [{"role": ["user", "assistant"][at % 2], "content": text} for at, text in enumerate(texts)]
    options = ["--label", f"subject={subject}", *(["--seal", "declared_only"] if seal else [])]
    return ctxseal("record", ctxseal.write("chat.json", {"messages": messages}), *options)["episodes"][0][
        "episode_id"
    ]


def test_an_empty_store_says_how_to_record_and_signing_out_shows_nothing(user):
    user.sees("Nothing is recorded yet", "ctxseal run")
    user.press("button", "Sign out")
    user.page.go_back()
    user.sees("Sign in")


def test_filter_read_and_hand_over_with_a_turn_withheld(ctxseal, user):
    chat(ctxseal, MARKUP, MARKUP, MARKUP)
    episode = chat(ctxseal, "c-1", "My bag is lost.", "Your card, please?", "It is 4111 1111.", seal=False)
    user.page.reload()
    user.sees("My bag is lost.", MARKUP)
    user.type("Label", "subject=c-1")
    user.press("button", "Filter")
    assert "c-1" not in user.page.url
    expect(user.page.locator(".rows > li")).to_have_count(1)

    user.press("link", "My bag is lost.")
    user.sees("It is 4111 1111.", "This conversation is open")
    more = ctxseal.write("more.jsonl", {"kind": "segment", "author": "agent", "text": "Found it."})
    ctxseal("record", more, "--episode", episode)
    expect(user.page.locator("article").last).to_contain_text("Found it.", timeout=30_000)

    user.press("button", "Hand over")
    user.tick("Withhold turn 3")
    user.press("button", "Seal now")
    user.sees("Download the evidence")
    evidence = user.download("Download the evidence")
    assert "Found it." in evidence.read_text() and "4111 1111" not in evidence.read_text()
    assert ctxseal("verify", evidence)["intact"]
    last = ctxseal("readers", "--episode", episode)["accesses"][-1]
    assert (last["by"], last["action"]) == ("desk", "exported")


def test_a_reply_shows_what_left_its_context(ctxseal, user):
    def call(policy, history, reply):
        turns = [{"role": ["user", "assistant"][at % 2], "content": text} for at, text in enumerate(history)]
        request = {"model": "small", "messages": [{"role": "system", "content": policy}, *turns]}
        message = {"role": "assistant", "content": reply}
        return {"request": request, "response": {"choices": [{"message": message, "finish_reason": "stop"}]}}

    calls = [call("Never refund.", ["Hello"], "Hi"), call(MARKUP, ["Hello", "Hi", "Refund me"], "Refunded")]
    ctxseal("record", ctxseal.write("calls.jsonl", *calls), "--label", "session=1", "--seal", "declared_only")
    user.page.reload()
    user.press("link", "Hello")
    user.sees("1 turn no longer there")
    user.press("link", "What the model had", 1)
    user.sees("Refunded", "Sealed with this context")
    expect(user.page.locator("#left article")).to_have_text([re.compile("Never refund.")])
    expect(user.page.locator("#given summary .clipped")).to_contain_text([MARKUP, "Hello", "Hi", "Refund me"])
    user.press("link", "Previous reply")
    expect(user.page.locator("#left")).to_have_count(0)


def test_a_persons_request_from_finding_them_to_the_receipt(ctxseal, user):
    chat(ctxseal, "c-1", "I am Zoë.", "Hello.")
    held = chat(ctxseal, "c-1", "I will sue.", "Noted.")
    chat(ctxseal, "c-2", "Book a seat.", "For whom?", "For my friend ZOE.")
    user.press("link", "Holds")
    user.type("Name", "case-9")
    user.type("Reference", held[:8])
    user.press("button", "Place the hold")
    user.sees("case-9", "by desk")

    user.press("link", "Requests")
    user.type("The person's id", "c-1")
    user.press("button", "Find")
    user.sees("I am Zoë.", "Hold: case-9")
    request = user.page.url
    user.press("button", "Download their data")
    data = user.download("Download the evidence").read_text()
    assert "I am Zoë." in data and "I will sue." in data and "Book a seat." not in data

    def confirm():
        user.type("Legal ground", "GDPR-Art17")
        user.type("Request number", "dsr-7")
        user.tick("cannot be undone")
        user.press("button", "Erase for good")

    user.page.goto(request)
    user.press("button", "Erase their data")
    user.sees("A hold keeps 1 conversation")
    confirm()

    user.page.goto(request)
    user.type("Name, address or number", "zoë")
    user.press("button", "Search")
    user.sees("Found in 1 of 3 conversations", "For my friend ZOE.")
    user.tick("For my friend")
    assert "Book a seat." not in user.download("Download the ticked turns").read_text()
    user.press("button", "Erase the ticked turns")
    user.sees("For my friend ZOE.")
    confirm()
    user.sees("Erased 3 turns in 2 conversations")
    assert ctxseal("verify", user.download("Download the receipt"))["intact"]
    assert ctxseal("find", "-i", "zoe")["entries"] == [] and ctxseal("find", "I will sue")["entries"]

    user.press("link", "Holds")
    user.tick("It may be erased again")
    user.press("button", "Release case-9")
    user.sees("No hold is in force")


def test_a_long_conversation_opens_in_pieces_and_a_match_leads_to_its_turn(ctxseal, user):
    chat(ctxseal, "c-1", *[f"Message {number}." for number in range(1, 121)])
    user.press("link", "Search")
    user.type("Text", "message 77.", role="searchbox")
    user.press("button", "Search")
    user.press("link", "in the user's role")
    expect(user.page.locator("article:target")).to_contain_text("Message 77.")
    user.press("link", "Earlier")
    expect(user.page.locator("article")).to_have_count(50)
    expect(user.page.locator("article").last).to_contain_text("Message 76.")


def test_health_names_gaps_and_missing_labels(ctxseal, user):
    gap = {
        "kind": "context",
        "entry_type": "external",
        "provided_to": "agent",
        "incomplete": True,
        "title": "fax",
    }
    ctxseal("record", ctxseal.write("gap.jsonl", gap))
    user.press("link", "Health")
    user.sees(
        "1 conversation in the last 30 days", "fax", "1 gap", "1 of 1 lack one", "Every erasure is final"
    )


def test_the_forms_work_without_script(chromium, ctxseal, served):
    chat(ctxseal, "c-1", "My bag is lost.", "Sorry.")
    with chromium.new_page(java_script_enabled=False) as page:
        page.goto(served)
        page.get_by_role("checkbox", name="Choose").check()
        page.get_by_role("button", name="Hand over those ticked").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the evidence").click()
        assert "My bag is lost." in Path(download.value.path()).read_text()


def test_firefox_signs_in_and_sends_a_form(firefox, ctxseal, served):
    chat(ctxseal, "c-1", "My bag is lost.", "Sorry.")
    site = served.split("/sign-in")[0]
    firefox.goto(f"{site}/style.css")
    firefox.evaluate("link => fetch(link).then(() => {})", served)
    firefox.goto(f"{site}/holds")
    firefox.evaluate("""() => {
        const form = document.querySelector("main form");
        form.elements.name.value = "case-9";
        form.elements.label.value = "subject=c-1";
        setTimeout(() => form.requestSubmit(), 100);
    }""")
    deadline = time.monotonic() + 30
    while not (holds := ctxseal("hold", "list")["holds"]) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert [(hold["name"], hold["placed_by"]) for hold in holds] == [("case-9", "desk")]
