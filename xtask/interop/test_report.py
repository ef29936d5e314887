"""The HTML report, in headless Chromium."""

import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

TAGS = "html head meta title style body header main footer section h1 h2 h3 p ul li dl dt dd a q code pre"
TAGS += " bdi span small strong table thead tbody tr th td details summary div svg g path rect text"


def markup(field):
    return f"\"'></bdi></pre></svg><script>alert(1)</script><img src=x onerror=alert(1)>&amp;\u202e{field}"


def shown(field):
    return markup(field).replace("\u202e", "\\u{202e}")


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "install Chromium, or name it in $CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def report(ctxseal, browser):
    """Opens the report of a document, and requires that it runs and loads nothing."""

    def open_page(document, *arguments, status=0):
        ctxseal(
            "report", ctxseal.write("proof.json", document), "-o", "report.html", *arguments, status=status
        )
        page, events = browser.new_page(offline=True, bypass_csp=True), []
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
        page.goto((ctxseal.folder / "report.html").as_uri())
        assert events == [page.url]
        assert set(page.evaluate("[...document.querySelectorAll('*')].map(node => node.localName)")) <= set(
            TAGS.split()
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    return open_page


def record(ctxseal, *events, author="agent"):
    log = ctxseal.write("log.jsonl", *events)
    episode = ctxseal("record", log, "--agent", author, "--seal", "declared_only")["episodes"][0][
        "episode_id"
    ]
    return episode, [entry["entry_id"] for entry in ctxseal("show", episode)["context_entries"]]


def context(agent, **members):
    return {"kind": "context", "entry_type": "external", "provided_to": agent} | members


def test_markup_in_every_field_stays_text(ctxseal, report):
    labels = {"media_type": markup("media"), "source_ref": markup("source")}
    events = [context(markup("agent"), text=markup("content"), **labels), context("b", text="")]
    events += [context(markup("gap-agent"), incomplete=True, source_ref=markup("gap-source"))]
    episode, entries = record(ctxseal, *events, author=markup("author"))
    ctxseal("erase", entries[1], *(f"--{field}={markup(field)}" for field in ("authority", "request", "by")))
    ctxseal("keygen", "key.pem")
    signer = ["--key", "key.pem", "--as", markup("witness"), "--role-detail", markup("detail")]
    signed = ctxseal("witness", ctxseal.write("proof.json", ctxseal("export", episode)), *signer)
    ctxseal("witness", ctxseal.write("proof.json", signed), "--import")

    proof = ctxseal("export", episode) | {"title": markup("title"), "notes": markup("notes"), "<b>": 1}
    text = report(proof, "--key", "key.pem.pub").inner_text("body")
    fields = "agent media source gap-agent gap-source author authority request by witness detail title notes"
    assert [field for field in fields.split() if shown(field) not in text] == []
    assert "Intact and trusted" in text and "among them <b>" in text and "\u202e" not in text
    assert shown("content") in report(ctxseal("prove", entries[0], "--reveal")).inner_text("pre")
    repeated = ctxseal.folder / "repeated.json"
    repeated.write_text('{"format": "astp-proof-of-record/1", "<i>": 1, "<i>": 2}')
    assert b"&#60;i&#62;" in ctxseal.run("report", repeated, status=1)


def test_each_agent_has_its_inputs_before_what_it_wrote(ctxseal, report):
    def wrote(author):
        return {"kind": "segment", "author": author, "text": ""}

    events = [context(agent, text="", source_ref=f"input-{n}") for n, agent in enumerate("abab")]
    episode, _ = record(ctxseal, *events[:2], wrote("b"), events[2], wrote("a"), events[3])
    timeline = report(ctxseal("export", episode)).inner_text("#timeline")
    steps = re.findall(r"(?m)^[ab]$|input-\d|wrote segment \d|wrote nothing", timeline)
    assert (
        ", ".join(steps)
        == "a, input-0, input-2, wrote segment 1, b, input-1, wrote segment 0, input-3, wrote nothing"
    )


def test_an_entry_proof_draws_each_sibling_on_the_way_to_the_root(ctxseal, report):
    for entry in record(ctxseal, *[context("a", text="")] * 5)[1]:
        proof = ctxseal("prove", entry)
        drawn = report(proof).locator("#path text.hash").all_text_contents()
        siblings = [sibling[:16] + "…" for sibling in proof["proof"]["siblings"]]
        assert [value for value in drawn if value in siblings] == siblings
        assert drawn[-2] == proof["seal"]["episode_root_hash"][:16] + "…"


def test_a_failed_proof_looks_failed(ctxseal, report):
    proof = ctxseal("export", record(ctxseal, context("the-agent", text=""))[0])
    assert "not vouched for" in report(proof).inner_text("h1")
    pages = [report(proof, "--root", "0" * 64, status=1)]
    proof["seal"]["capture_posture"] = "all_external"
    for page in [*pages, report(proof, status=1)]:
        assert "FAILED" in page.title() and "FAILED" in page.inner_text("h1")
        colour = page.locator("h1").evaluate("node => getComputedStyle(node).color")
        red, green, _ = map(int, re.findall(r"\d+", colour))
        assert red > 4 * green
        assert "the-agent" not in page.content() and "✓" not in page.content()


def test_ten_thousand_entries_fold_on_screen_and_unfold_in_print(ctxseal, report):
    episode, entries = record(ctxseal, *(context(f"agent-{n % 2}", text="") for n in range(10_000)))
    page = report(ctxseal("export", episode))
    visible = "[...document.querySelectorAll('tr.entry')].filter(row => row.checkVisibility()).length"
    assert page.evaluate("document.documentElement.scrollHeight") < 4000
    page.locator("summary").last.click()
    assert page.evaluate(visible) == 200 and entries[-1] in page.inner_text("#timeline")
    page.emulate_media(media="print")
    assert page.evaluate(visible) == 10_000
