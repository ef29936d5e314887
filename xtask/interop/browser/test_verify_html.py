"""verify.html against the command."""

import json
import os
from pathlib import Path

import pytest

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
        const { verdict } = await check(files, "");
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


def test_it_warns_beside_the_result_if_the_text_was_not_compared(ctxseal, record, window):
    episode, root, _ = record({"kind": "segment", "author": "agent", "text": "You will get a refund."})
    page = ctxseal.run("evidence", "--episode", episode).decode()
    changed = page.replace("a refund", "no refund").replace('"made_by":"', '"made_by":"another ')
    (ctxseal.folder / "changed.html").write_text(changed)
    assert "with a warning" in window.check("changed.html", root).text("#status")
    assert "not compared" in window.text(".warning") and "a refund" in window.text("article")


def test_it_names_what_it_cannot_use(ctxseal, record, window):
    proof = ctxseal.write("proof.json", ctxseal("export", record({"kind": "signal", "text": ""})[0]))
    assert "The root:" in window.check(proof, "1234").text("#status")
    assert "account.json:" in window.check(proof, key="account.json").text("#status")
    assert window.text("#report") == "" and window.is_usable()
    assert "could not be read as a proof" in window.check("refund-policy.md").text("#report")


def test_a_file_can_be_dropped_on_it(ctxseal, record, window):
    proof = json.dumps(ctxseal("export", record({"kind": "signal", "text": ""})[0]))
    drop = """text => {
        const event = new Event("drop", { bubbles: true });
        event.dataTransfer = new DataTransfer();
        event.dataTransfer.items.add(new File([text], "dropped.json"));
        document.body.dispatchEvent(event);
        return new Promise(done => new MutationObserver(() => done()).observe(report, { childList: true }));
    }"""
    page = window.open(os.environ["CTXSEAL_WEB"])
    page.evaluate(drop, proof)
    assert "not vouched for" in page.text("#report h1") and "dropped.json" in page.text("title")
