"""verify.html against the command."""

import json
import os
from pathlib import Path

import pytest
from test_pages import given, wrote

RELEASED = Path(__file__).parents[3] / "crates/verifier/tests/fixtures/evidence-0.1.0.html"

# Each file has a document, the keys or policy given, and each change to it with its verdict.
DIFFERENCES = """async line => {
    const { document: text, files: given, mutants } = JSON.parse(line);
    const differences = await Promise.all(mutants.map(async ([pointer, change, expected]) => {
        const holder = { "": JSON.parse(text) };
        const path = pointer.split("/").map(token => token.replaceAll("~1", "/"));
        const last = path.pop();
        path.reduce((value, token) => value[token], holder)[last] = change;
        const files = [{ role: "document", name: "a", bytes: JSON.stringify(holder[""]) }];
        for (const [role, texts] of Object.entries(given)) {
            files.push(...texts.map(bytes => ({ role, name: role, bytes })));
        }
        const { verdict } = await check(files);
        const codes = list => verdict[list].map(finding => finding.code);
        const found = [verdict.intact, verdict.trusted, verdict.root, codes("failures"), codes("warnings")];
        return JSON.stringify(found) === JSON.stringify(expected) ? [] : [[pointer, change, found, expected]];
    }));
    return differences.flat().slice(0, 5);
}"""


@pytest.mark.parametrize("window", ["chromium"], indirect=True)
def test_it_gives_the_commands_verdict_on_every_mutant(window):
    page, files = window.open(os.environ["CTXSEAL_WEB"]), list(Path(os.environ["CTXSEAL_MUTANTS"]).iterdir())
    assert len(files) >= 20
    for file in files:
        assert page.evaluate(DIFFERENCES, file.read_text()) == [], file.name


def test_it_refuses_a_page_with_one_word_changed(ctxseal, record, window):
    episode, root, _ = record({"kind": "segment", "author": "agent", "text": "You will get a refund."})
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    page = (ctxseal.folder / "evidence.html").read_text()
    (ctxseal.folder / "changed.html").write_text(page.replace("a refund", "no refund"))
    (ctxseal.folder / "utf-16.html").write_text(page, encoding="utf-16", newline="\r\n")
    for name in ("evidence.html", "utf-16.html"):
        assert "Matches a root that you supplied" in window.check(name, f" {root.upper()}\n").text(
            "#report h1"
        )
    told = window.check("changed.html", root).text("#report")
    assert "FAILED" in told and "changed after it was made" in told and "refund" not in told
    assert "FAILED" in window.text("title") and "FAILED" in window.text("#status") and window.is_usable()


@pytest.fixture
def signed(ctxseal, record):
    """Writes evidence.html, which key.pem signed, and gives its root."""
    episode, root, _ = record(given(text="Be kind."), wrote("You will get a refund."))
    ctxseal("keygen", "key.pem")
    proof = ctxseal.write("proof.json", ctxseal("export", episode))
    ctxseal("witness", proof, "--key", "key.pem", "--as", "notary", "-o", proof)
    ctxseal("witness", proof, "--import")
    ctxseal("evidence", "--episode", episode, "-o", "evidence.html")
    return root


def test_a_page_that_was_not_compared_is_drawn_afresh_and_never_green(ctxseal, signed, window):
    page = (ctxseal.folder / "evidence.html").read_text()
    changed = page.replace("a refund", "no refund").replace('"layout":2', '"layout":9')
    (ctxseal.folder / "changed.html").write_text(changed)
    assert window.check("changed.html", key="key.pem.pub").colour() == "amber"
    assert "Read this page" in window.text("#status") and "a refund" in window.text(".written")
    assert "a full refund" in window.remove("key.pem.pub").choose(RELEASED).text("#report")
    assert "Read this page" in window.text("#status")

    forged = json.loads((ctxseal.folder / "proof.json").read_text()) | {"notes": "<h1>No refund.</h1>"}
    assert window.choose(ctxseal.write("evidence.html", forged)).colour() == "red"


def test_no_verdict_outlives_the_file_that_it_is_about(ctxseal, signed, window):
    page, key = ctxseal.folder / "evidence.html", ctxseal.folder / "key.pem.pub"
    honest = page.read_text()
    assert window.check(page, key=key).colour() == "green"
    page.write_text(honest.replace("a refund", "no refund"))
    assert window.choose(page).colour() == "red"
    page.write_text(honest)
    assert window.choose(page).colour() == "green"

    window.page.goto(page.as_uri())
    window.page.go_back()
    assert window.when_there("#given").answered().each("#given li, #report h1") == []

    assert window.choose(page, key).colour() == "green"
    ctxseal("keygen", "other.pem")
    (ctxseal.folder / "other.pem.pub").replace(key)
    assert window.choose(key).colour() == "red"


def test_one_place_takes_anything_and_lists_what_is_in_force(ctxseal, signed, window):
    (ctxseal.folder / "policy.txt").write_text(f"log {ctxseal.run('log', 'key').decode()}quorum none\n")
    (ctxseal.folder / "copy.txt").write_text("Be kind.")
    window.open(os.environ["CTXSEAL_WEB"]).page.set_viewport_size({"width": 360, "height": 560})
    assert "Now give the evidence" in window.drop("policy.txt").text("#status")
    assert window.drop("evidence.html").colour() == "amber" and window.is_in_view("#report h1")
    assert window.drop("key.pem.pub").colour() == "green"
    assert window.remove("key.pem.pub").colour() == "amber"
    assert window.paste((ctxseal.folder / "key.pem.pub").read_text()).colour() == "green"
    assert "byte for byte" in window.choose("copy.txt").text("#report")

    groups = " ".join(signed[at : at + 8] for at in range(0, 32, 8))
    window.evaluate("() => scrollTo(0, 0)")
    assert "may have been left out" not in window.paste(f"“{groups}\n{signed[32:]}”").text("#report")
    assert window.each("#given strong") == ["Policy", "To check", "Key", "Your copy", "Root"]
    assert window.colour() == "green" and window.is_in_view("#report h1") and window.is_usable()


def test_it_explains_a_mistyped_root_and_shows_the_one_that_failed(ctxseal, record, window):
    roots = [record(wrote(text), options=["--label", "a=b"])[1] for text in ("One.", "Two.")]
    ctxseal("evidence", "--label", "a=b", "-o", "evidence.html")
    window.check("evidence.html").page.set_viewport_size({"width": 360, "height": 400})
    mistyped = f"{roots[0]}\n{roots[1][:9]}O{roots[1][10:]}"
    assert "line 2, character 10" in window.paste(mistyped).text("#status") and window.is_in_view("#status")
    assert window.text("#report") == "" and window.each("#text", "value") == [mistyped]

    window.evaluate("roots => { text.value = roots; }", f"{roots[0]}\n{'7' * 64}")
    told = window.click("#add").answered().text("#report header")
    assert "7" * 64 in told and roots[1] in told and roots[0] not in told
    assert "Matches a root" in window.remove("7" * 64).paste(roots[1]).text("#status")


def test_a_wrong_file_is_not_called_a_forgery(ctxseal, signed, window):
    assert "not a proof" in window.check("refund-policy.md").text("#report h1") and window.colour() == "grey"
    assert window.choose("evidence.html", "key.pem.pub").colour() == "green"

    (ctxseal.folder / "copy.txt").write_text("You will get a refund.\n")
    told = window.choose("copy.txt").text("#report")
    assert "an extra line break at its end" in told and "Be kind." in told and "FAILED" not in told

    assert "this is a private one" in window.choose("key.pem").text("#status")
    assert window.text("#report") == "" and window.is_usable()
