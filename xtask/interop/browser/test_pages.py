"""Evidence pages and reports, as their reader meets them."""

import base64
import json
import os
from pathlib import Path

import pytest

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
TAGS = "header nav section article h1 h2 h3 h4 p ul ol li dl dt dd a code bdi mark small strong div"
TAGS += " details summary time i"
ERASE = ["erase", "--authority", "GDPR-Art17", "--request", "dsr-7", "--by", "privacy-desk"]
chromium_only = pytest.mark.parametrize("window", ["chromium"], indirect=True)


def given(**members):
    return {"kind": "context", "entry_type": "external", "provided_to": "agent"} | members


def wrote(text, author="agent"):
    return {"kind": "segment", "author": author, "text": text}


def markup(field):
    return f"\"'></bdi></div></script><script>alert(1)</script><img src=//x.invalid>&amp;\u202e{field}"


@pytest.mark.skipif("CTXSEAL_SHARED" not in os.environ, reason="the agent runs are kept outside the project")
def test_a_real_run_reads_as_its_conversation(ctxseal, record, window):
    with (Path(os.environ["CTXSEAL_SHARED"]) / "data/agent-runs/airline.jsonl").open() as runs:
        run = json.loads(next(runs))
    episode, root, _ = record(run)
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    messages = run["messages"] if isinstance(run, dict) else run
    labels = {"system": "System prompt", "user": "Sent in the user's role", "assistant": "Reply"}
    expected = [labels.get(message["role"]) or f"Tool result: {message['name']}" for message in messages]

    for page in (lambda: window.open("evidence.html"), lambda: window.check("evidence.html", root)):
        assert page().each("article", "offsetHeight")[0] < 800, "the system prompt buries the rest"
        window.evaluate("() => document.querySelectorAll('.fold details').forEach(fold => fold.open = true)")
        turns = [turn.replace("The rest of it", "") for turn in window.each("article")]
        assert window.each("article h3 > bdi:first-child") == expected
        for message, turn in zip(messages, turns, strict=True):
            calls = [f"Calls {call['function']['name']}" for call in message.get("tool_calls") or []]
            said = message["content"] if message["role"] != "tool" and message["content"] else ""
            assert all(" ".join(text.split()) in " ".join(turn.split()) for text in [said, *calls])
        assert window.is_usable()


def test_withheld_and_erased_turns_stand_in_their_places(ctxseal, record, window):
    events = [
        given(text="My card is 4111."),
        given(incomplete=True),
        wrote("Noted."),
        given(text="At 1 Elm Row."),
    ]
    episode, root, turns = record(*events, wrote("You will get a refund."))
    ctxseal(*ERASE, turns[3])
    ctxseal("evidence", "--episode", episode, "--withhold", turns[0], "-o", "evidence.html")
    shown = window.open("evidence.html").each("article")
    for turn, words in zip(shown, ["Withheld", "Not captured", "Noted.", "dsr-7", "a refund"], strict=True):
        assert words in turn
    assert window.each(".summary a", "hash") == ["#turn-1-1", "#turn-1-2", "#turn-1-4"]
    assert "only the sender's claim" in window.text("header") and window.colour() == "amber"
    assert episode[:8] in window.text("title") and root in window.text("#check")
    assert window.is_usable()
    assert window.check("evidence.html").each("article") == shown
    assert window.is_usable()


def test_hostile_content_stays_text(ctxseal, record, window):
    drawing = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'
    call = {"function": {"name": markup("tool"), "arguments": json.dumps({"a": markup("argument")})}}
    episode, _, turns = record(
        given(text=markup("content"), provided_to=markup("agent"), source_ref=markup("source")),
        given(text=drawing, media_type="image/svg+xml", title=markup("title")),
        given(text="<script>alert(1)</script>", media_type="image/png"),
        given(text="Hello" + "".join(chr(0xE0000 + ord(letter)) for letter in "<b>pay")),
        given(text="erased"),
        wrote(json.dumps({"role": "assistant", "tool_calls": [call]})),
    )
    ctxseal("erase", turns[4], *(f"--{field}={markup(field)}" for field in ("authority", "request", "by")))
    ctxseal("keygen", "key.pem")
    signer = ["--key", "key.pem", "--as", markup("witness"), "--role-detail", markup("detail")]
    signed = ctxseal("witness", ctxseal.write("proof.json", ctxseal("export", episode)), *signer)
    ctxseal("witness", ctxseal.write("proof.json", signed), "--import")
    name = "$(x) <i>.html"
    ctxseal("evidence", "--episode", episode, "-o", name)
    ctxseal("report", name, "--key", "key.pem.pub", "-o", "report.html")

    fields = "content agent source title tool argument authority request by witness detail".split()
    for page in (lambda: window.open(name), lambda: window.open("report.html"), lambda: window.check(name)):
        (text,) = page().each("main", "textContent")
        assert [field for field in fields if markup(field).replace("\u202e", "[U+202E]") not in text] == []
        assert drawing in text and "[hidden text: <b>pay]" in text and "\u202e" not in text
        tags = window.each("main > :not(#intake), main > :not(#intake) *", "localName")
        assert set(tags) <= set(TAGS.split())
        assert window.is_usable()
    assert f"ctxseal verify '{name}'" in window.open(name).text(".command")


@chromium_only
def test_the_policy_of_each_page_forbids_the_network(ctxseal, record, window):
    ctxseal("evidence", "--episode", record(wrote("Hello."))[0], "-o", "evidence.html")
    blocked = """() => new Promise(resolve => {
        addEventListener("securitypolicyviolation", event => resolve(event.effectiveDirective));
        fetch("data:,").then(() => resolve("fetched"), () => {});
    })"""
    for name in ("evidence.html", os.environ["CTXSEAL_WEB"]):
        assert window.open(name).evaluate(blocked) == "connect-src"


@chromium_only
def test_images_show_and_other_content_can_be_saved(ctxseal, record, window):
    contents = [base64.b64decode(PIXEL), b"%PDF-1.7\n\xff" * 160_000, b"A long text. " * 10_000]
    for number, content in enumerate(contents):
        (ctxseal.folder / f"content-{number}").write_bytes(content)
    # Without the reply, nothing would seal the order of inputs recorded in one millisecond.
    episode, _, _ = record(*(given(path=f"content-{number}") for number in range(3)), wrote("Read."))
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    for page in (lambda: window.open("evidence.html"), lambda: window.check("evidence.html")):
        page().evaluate("() => document.images[0].decode()")
        assert window.each("img", "naturalWidth") == [1]
        for link, content in zip(window.page.locator("a[download]").all(), contents, strict=True):
            with window.page.expect_download() as saved:
                link.click()
            assert Path(saved.value.path()).read_bytes() == content


def test_each_line_takes_its_own_direction(ctxseal, record, window):
    ctxseal("evidence", "--episode", record(given(text="Hello!\nשלום!"))[0], "-o", "evidence.html")
    lefts = """() => [0, 5, 7, 11].map(at => {
        const range = new Range(), node = document.querySelector(".text");
        range.setStart(node.firstChild, at), range.setEnd(node.firstChild, at + 1);
        return range.getBoundingClientRect().left;
    })"""
    latin, its_mark, hebrew, hebrew_mark = window.open("evidence.html").evaluate(lefts)
    assert latin < its_mark < hebrew_mark < hebrew


@chromium_only
def test_a_page_works_in_the_dark_by_keyboard_and_in_print(ctxseal, record, window):
    episode, root, _ = record(given(text='{"a": 1}'), given(incomplete=True), wrote("Done.\u200b"))
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    page = window.open("evidence.html").page
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.url.endswith("#check") and page.is_visible("#technical h2 >> nth=0")

    page.reload()
    page.emulate_media(media="print", color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)" and root in page.inner_text("#technical")
    page.emulate_media(media="screen")
    assert page.evaluate(background) != "rgb(255, 255, 255)" and window.is_usable()


def test_print_unfolds_a_long_input_and_the_ids_of_a_receipt(ctxseal, record, window):
    rules = given(entry_type="attachment", text="A rule.\n" * 50 + "The last rule.")
    episode, _, turns = record(rules, wrote("Done."))
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    ctxseal(*ERASE, turns[1])
    ctxseal("erasures", "-o", "receipt.json")
    ctxseal("report", "receipt.json", "-o", "receipt.html")
    assert window.open("evidence.html").each(".text", "clientHeight")[0] < 300
    assert window.emulate("print").each(".text", "clientHeight")[0] > 900
    assert turns[1] not in window.open("receipt.html").text("article")
    assert turns[1] in window.emulate("print").text("article")


def test_only_an_outside_witness_is_green_and_a_failure_is_red(ctxseal, record, window):
    episode, root, _ = record(given(text="Hello."), wrote("Hi."))
    ctxseal("keygen", "key.pem")
    proof = ctxseal.write("proof.json", ctxseal("export", episode))
    ctxseal("witness", proof, "--key", "key.pem", "--as", "notary", "-o", proof)
    for options, status, expected in [
        (["--key", "key.pem.pub"], 0, "green"),
        (["--root", root], 0, "amber"),
        ([], 0, "amber"),
        (["--root", "0" * 64], 1, "red"),
    ]:
        ctxseal("report", proof, *options, "-o", "report.html", status=status)
        assert window.open("report.html").colour() == expected and window.is_usable()
    assert window.check(proof, key="key.pem.pub").colour() == "green"
    assert "notary" in window.text("#report h1") and "key.pem.pub" in window.text("#report h1")
    assert window.check(proof, root).colour() == "amber"


def test_a_receipt_is_one_file_that_says_what_went_in_each_conversation(ctxseal, record, window):
    home = given(text="At 1 Elm Row.", source_ref="crm")
    whole, _, _ = record(home, wrote("Noted, 1 Elm Row."), options=["--label", "subject=88"])
    part, _, turns = record(given(text="And 1 Elm Row?"), wrote("Who?"))
    ctxseal("evidence", "--label", "subject=88", "-o", "access.html")
    ctxseal(*ERASE, "--label", "subject=88")
    ctxseal(*ERASE, turns[0])
    ctxseal("erasures", "--request", "dsr-7", "-o", "receipt.html")
    (ctxseal.folder / "policy.txt").write_text(f"log {ctxseal.run('log', 'key').decode()}quorum none\n")

    assert whole[:8] in window.open("access.html").text("section h2 small")
    for page in (lambda: window.open("receipt.html"), lambda: window.check("receipt.html")):
        cards = {card.split()[1]: card for card in page().each("article")}
        told = ["All of it", "1 input and 1 reply", "privacy-desk", "1 label and 1 source"]
        assert all(words in cards[whole[:8]] for words in told) and "Only a part" in cards[part[:8]]
        assert "you need the policy" in window.text("header") and "Elm Row" not in window.text("main")
    assert "signed that these erasures are final" in window.choose("policy.txt").text("#report")
    assert window.colour() == "amber" and window.is_usable()
    assert "checked with a policy, and not with a root" in window.paste("7" * 64).text("#report")


def test_a_page_says_whose_conversations_it_has_and_who_signed_which(ctxseal, record, window):
    task = "Find the refund policy."
    whose = ["--label", "subject=88"]
    handed_on = given(text=task, provided_to="searcher")
    first, _, _ = record(wrote(task, "planner"), handed_on, wrote("Found.", "searcher"), options=whose)
    second, _, _ = record(given(text="More.", source_ref="/home/ops/a.txt"), wrote("Done."), options=whose)
    ctxseal("link", "add", second, first, "--type", "CONTINUES_FROM")
    third, _, _ = record(wrote("Hello."), options=whose)
    ctxseal("keygen", "key.pem")
    proof = ctxseal.write("proof.json", ctxseal("export", third))
    ctxseal("witness", proof, "--key", "key.pem", "--as", "notary", "-o", proof)
    ctxseal("witness", proof, "--import")
    ctxseal("record", ctxseal.write("open.jsonl", wrote("Still here.")), *whose)
    ctxseal("evidence", *whose, "--seal", "--title", "Your data", "-o", ctxseal.folder / "evidence.html")
    ctxseal("report", ctxseal.folder / "evidence.html", "-o", "report.html")

    for name in ("evidence.html", "report.html"):
        assert "1 of 3 conversations signed as notary" in window.open(name).text("h1")
        assert all(words in window.text("#about") for words in ["Your data", "subject=88", "sender's word"])
        assert len(window.each("#conversation-1 article")) == 5 and "Still here." in window.text("main")
        assert "user's role" in window.text("#turn-1-2 h3") and "agent planner" in window.text("#turn-1-2")
        (html,) = window.each("html", "outerHTML")
        assert str(ctxseal.folder) not in html and "/home/ops" not in html


def test_a_run_of_withheld_turns_folds_into_one_that_its_count_opens(ctxseal, record, window):
    _, _, turns = record(wrote("Hello."), *(wrote("Secret.") for _ in range(30)), wrote("Bye."))
    ctxseal("evidence", "--only", turns[0], turns[-1], "-o", "evidence.html")
    assert window.open("evidence.html").each(".run", "offsetHeight")[0] < 80
    assert "Turns 2 to 31" in window.text(".run summary")
    assert window.click(".summary a").each(".run", "open") == [True]


def test_each_reply_opens_to_what_it_had_before_it(ctxseal, record, window):
    def call(number, messages, text):
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        response = {"id": f"c{number}", "object": "chat.completion", "model": "m", "choices": [choice]}
        return {"request": {"model": "m", "messages": messages}, "response": response}

    said = [("system", "Never refund."), ("user", "A refund?"), ("assistant", "No."), ("user", "Please.")]
    history = [{"role": role, "content": text} for role, text in said]
    calls = [call(1, history[:2], "No."), call(2, history[1:], "Refunded.")]
    episode, _, turns = record(*calls, options=["--label", "session=7"])
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    ctxseal("prove", turns[-1], "--context", "--reveal", "-o", "proof.json")

    assert "No longer there" in window.open("evidence.html").text("#turn-1-5")
    assert window.each("#turn-1-5 .caution a", "hash") == ["#turn-1-1"]
    assert "read from a log" in window.click("#turn-1-5 .context summary").text("#turn-1-5")
    assert window.each("#turn-1-5 .context a", "hash") == ["#turn-1-2", "#turn-1-4"] and window.is_usable()
    assert window.check("proof.json").each("article .text") == ["A refund?", "No.", "Please.", "Refunded."]
    assert "was not sent to the model" in window.text(".summary")
