//! Each value of each kind of proof, changed in turn: it fails, or is listed as not covered.

use std::{collections::HashSet, env, fs, path::Path};

use ctxseal_verifier::{Expectations, Finding, Verdict, report, verify};
use serde_json::{Value, json};

use crate::{
    cosigning::Witness,
    sandbox::{ADDRESS, ERASE, Sandbox, text},
};

const GAP: &str = "00000000-0000-4000-8000-00000000000a";
const REPAIR: &str = "00000000-0000-4000-8000-00000000000b";

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(members) => {
            members.iter().map(|(key, item)| (key.replace('/', "~1"), item)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    };
    if children.is_empty() {
        return vec![at.into()];
    }
    children.iter().flat_map(|(key, item)| pointers(item, &format!("{at}/{key}"))).collect()
}

/// Other values, of which some will have the right type wherever `value` stands.
fn changes(value: &Value) -> Vec<Value> {
    let mut others =
        vec![json!(null), json!("other"), json!(true), json!(false), json!(0), json!(0.25)];
    others.extend([
        json!("7".repeat(64)),
        json!(GAP),
        json!("2001-01-01T00:00:00Z"),
        json!("2999-01-01T00:00:00Z"),
    ]);
    others.extend(
        ["present", "tombstoned", "attested", "retrieval", "none", "STALE", "9.0.0"]
            .map(Value::from),
    );
    others.extend([json!(["7".repeat(64)]), json!([GAP]), json!({"other": 1})]);
    others.extend(value.as_u64().map(|number| json!(number + 1)));
    others.extend(value.as_str().and_then(|item| {
        Some(json!(format!("{}{}", if item.starts_with('0') { 1 } else { 0 }, item.get(1..)?)))
    }));
    others.retain(|other| {
        other != value && other.as_f64().is_none_or(|item| Some(item) != value.as_f64())
    });
    others
}

fn is_listed(pointer: &str, verdict: &Verdict) -> bool {
    // Taking revealed content out leaves a sound proof, whose verdict says that it has none.
    if pointer == "/content" {
        return verdict.not_checked().iter().any(|finding| finding.code == "content");
    }
    verdict.not_checked().iter().flat_map(|finding| &finding.fields).any(|field| {
        let mut item = pointer.split('/');
        field.split('/').all(|token| item.next().is_some_and(|item| token == "*" || token == item))
    })
}

#[track_caller]
fn no_change_goes_unnoticed(text: &str, keys: &[String]) {
    let expectations =
        &keys.iter().fold(Expectations::new(), |item, key| item.key(key.parse().unwrap()));
    let original = verify(text, expectations).unwrap();
    assert!(original.ok(), "{original:?}");
    let mut document = serde_json::from_str::<Value>(text).unwrap();
    let (mut unnoticed, mut mutants) =
        (Vec::new(), vec![json!(["", document, gist(Some(&original))])]);
    let mut covered = pointers(&document, "");
    covered.retain(|pointer| !is_listed(pointer, &original));
    // Each turn of a context repeats the reply's seal.
    covered.retain(|pointer| !pointer.starts_with("/context/") || !pointer.contains("/seal/"));
    // Without its text a turn is still in its place, and the verdict says that it shows no absence.
    covered.retain(|pointer| !pointer.starts_with("/context/") || !pointer.ends_with("/content"));
    // Inside an evidence page these are as in an export, where they are changed already.
    covered.retain(|pointer| {
        !["audit", "seal", "log"].iter().any(|part| pointer.contains(&format!("/record/{part}/")))
    });
    let mut explained = HashSet::new();
    assert!(covered.len() >= 3, "{}: nearly everything is listed", original.format());
    for pointer in covered {
        let value = document.pointer(&pointer).unwrap().clone();
        for change in changes(&value) {
            *document.pointer_mut(&pointer).unwrap() = change.clone();
            let verdict = judge(&document, expectations, &mut explained);
            mutants.push(json!([pointer, change, gist(verdict.as_ref())]));
            if verdict.is_some_and(|verdict| verdict.ok() && !is_listed(&pointer, &verdict)) {
                unnoticed.push(format!("{pointer} = {change}"));
            }
        }
        *document.pointer_mut(&pointer).unwrap() = value;
    }
    assert!(unnoticed.is_empty(), "{}: {unnoticed:#?}", original.format());
    keep_for_the_browser(&json!({"document": text, "files": {"key": keys}, "mutants": mutants}));
}

/// The verdict, whose report must have a plain sentence for each code that is not yet `explained`.
fn judge(
    document: &Value,
    expectations: &Expectations,
    explained: &mut HashSet<&'static str>,
) -> Option<Verdict> {
    let text = document.to_string();
    let verdict = verify(&text, expectations).ok()?;
    for failure in verdict.failures().iter().filter(|failure| explained.insert(failure.code)) {
        let page = report(&text, expectations).unwrap().to_string();
        assert!(!page.contains("The document failed a check"), "{} has no sentence", failure.code);
    }
    Some(verdict)
}

/// `cargo xtask browser` holds verify.html to the same verdicts.
fn keep_for_the_browser(case: &Value) {
    if let Some(folder) = env::var_os("CTXSEAL_MUTANTS") {
        let case = case.to_string();
        fs::write(Path::new(&folder).join(encoding::sha3(&case).to_string()), case).unwrap();
    }
}

fn gist(verdict: Option<&Verdict>) -> Value {
    let codes = |findings: &[Finding]| Vec::from_iter(findings.iter().map(|finding| finding.code));
    verdict.map_or(json!([false, false, null, ["unreadable"], []]), |item| {
        json!([
            item.intact(),
            item.trusted(),
            item.root(),
            codes(item.failures()),
            codes(item.warnings())
        ])
    })
}

#[test]
fn proofs_of_an_episode() {
    let sandbox = Sandbox::new();
    let context = json!({"kind": "context", "entry_type": "external", "provided_to": "b"});
    let with = |members: Value| {
        Value::from_iter(
            context
                .as_object()
                .into_iter()
                .chain(members.as_object())
                .flatten()
                .map(|(key, value)| (key.clone(), value.clone())),
        )
    };
    let more = [
        with(json!({"entry_id": GAP, "incomplete": true})),
        with(json!({
            "entry_id": REPAIR, "resolves": GAP, "text": "found", "entry_type": "retrieval",
            "source_version_hash": "1".repeat(64),
        })),
        json!({"kind": "signal", "text": "signal"}),
        json!({"kind": "segment", "author": "b", "text": "aside", "ephemeral": true}),
    ];
    sandbox.write(
        "log",
        sandbox.read("refund.jsonl") + &more.map(|event| event.to_string()).join("\n"),
    );
    let episode =
        text(&sandbox.json("record log --seal all_external")["episodes"][0]["episode_id"]);
    sandbox.ok(format!("{ERASE} {ADDRESS}"));
    for witnessed in [false, true] {
        if witnessed {
            sandbox.ok("keygen key.pem");
            sandbox.ok(format!("export {episode} -o proof.json"));
            sandbox.ok("witness proof.json --key key.pem --as notary -o proof.json");
            sandbox.ok("witness proof.json --import");
        }
        let exports =
            ["full", "attested"].map(|profile| format!("export {episode} --profile {profile}"));
        let entries = [ADDRESS, GAP, REPAIR].map(|entry| format!("prove {entry}"));
        let opened = ["--salt", "--reveal"].map(|flag| format!("prove {REPAIR} {flag}"));
        for command in exports.iter().chain(&entries).chain(&opened) {
            no_change_goes_unnoticed(&sandbox.ok(command), &[]);
        }
    }
}

#[test]
fn the_log_member_under_a_policy() {
    let (sandbox, witness) = (Sandbox::new(), Witness::start(1));
    let recorded = sandbox.json("record refund.jsonl --seal all_external");
    let episode = text(&recorded["episodes"][0]["episode_id"]);
    let message = text(&sandbox.json(format!("export {episode}"))["messages"][0]["message_id"]);
    sandbox.ok(format!("{ERASE} {ADDRESS} {message}"));
    sandbox.require(&[&witness]);
    sandbox.ok("log cosign");
    let policy = sandbox.read("policy").parse().unwrap();
    let (expectations, mut explained) = (Expectations::new().policy(&policy), HashSet::new());

    let exports =
        ["full", "attested"].map(|profile| format!("export {episode} --profile {profile}"));
    for command in exports.into_iter().chain([ADDRESS, &message].map(|id| format!("prove {id}"))) {
        let mut proof = sandbox.json(&command);
        let original = verify(&proof.to_string(), &expectations).unwrap();
        assert!(original.trusted(), "{command}");
        let mut mutants = vec![json!(["", proof, gist(Some(&original))])];
        for pointer in pointers(&proof["log"], "/log") {
            let value = proof.pointer(&pointer).unwrap().clone();
            let lines = value.as_str().filter(|_| pointer.ends_with("/proof")).map(changed_lines);
            for change in changes(&value).into_iter().chain(lines.into_iter().flatten()) {
                *proof.pointer_mut(&pointer).unwrap() = change.clone();
                let verdict = judge(&proof, &expectations, &mut explained);
                mutants.push(json!([pointer, change, gist(verdict.as_ref())]));
                let is_trusted = verdict.is_some_and(|verdict| verdict.trusted());
                assert!(!is_trusted, "{command}: {pointer} = {change}");
            }
            *proof.pointer_mut(&pointer).unwrap() = value;
        }
        let (document, files) = (proof.to_string(), json!({"policy": [sandbox.read("policy")]}));
        keep_for_the_browser(&json!({"document": document, "files": files, "mutants": mutants}));
    }
}

/// `text` with each line in turn dropped, or changed at its start, its middle or its end.
fn changed_lines(text: &str) -> Vec<Value> {
    let (lines, mut all) = (Vec::from_iter(text.split_inclusive('\n')), Vec::new());
    for (number, line) in lines.iter().enumerate() {
        let with = |other: &str| {
            Value::from([&lines[..number], &[other], &lines[number + 1..]].concat().concat())
        };
        let characters = Vec::from_iter(line.chars());
        for at in [0, characters.len() / 2, characters.len().saturating_sub(2)] {
            let mut changed = characters.clone();
            changed[at] = if changed[at] == '1' { '2' } else { '1' };
            all.push(with(&String::from_iter(changed)));
        }
        all.push(with(""));
    }
    all
}

#[test]
fn proofs_with_messages() {
    let sandbox = Sandbox::new();
    let given = |text| json!({"kind": "context", "entry_type": "external", "provided_to": "a", "text": text});
    let wrote =
        |text, aside| json!({"kind": "segment", "author": "a", "text": text, "ephemeral": aside});
    let events = [
        given("Wire it."),
        given("Stop."),
        wrote("Hm.", true),
        wrote("Wired.", false),
        wrote("Sorry.", false),
    ];
    sandbox.write("log", events.map(|event| event.to_string()).join("\n"));
    let record = |flag| {
        let episode = text(
            &sandbox.json(format!("record log {flag} --seal none"))["episodes"][0]["episode_id"],
        );
        let turns = sandbox.json(format!("read {episode}"))["turns"].take();
        (episode, [3, 4].map(|turn| text(&turns[turn]["id"])))
    };
    let ((_, [unkept, _]), (episode, [kept, erased])) = (record("--no-retain"), record(""));
    sandbox.ok(format!("{ERASE} {erased}"));
    for arguments in [&unkept, &erased, &format!("{kept} --reveal")] {
        no_change_goes_unnoticed(&sandbox.ok(format!("prove {arguments}")), &[]);
    }
    sandbox.ok("erasures --request dsr-7 -o receipt.json");
    no_change_goes_unnoticed(&sandbox.read("receipt.json"), &[]);
    // An evidence page holds the full export.
    let page = sandbox.ok(format!("evidence --episode {episode}"));
    let proof =
        page.lines().find_map(|line| line.strip_prefix("<script")?.split(['>', '<']).nth(1));
    no_change_goes_unnoticed(proof.unwrap(), &[]);
}

#[test]
fn the_proof_of_a_context() {
    let sandbox = Sandbox::new();
    let said = |role, text| json!({"role": role, "content": text});
    let history = [said("user", "Wire it."), said("assistant", "Sure?"), said("user", "Yes.")];
    let call = |messages: &[Value], text| {
        let choices = [json!({"message": said("assistant", text), "finish_reason": "stop"})];
        let response = json!({"object": "chat.completion", "choices": choices});
        json!({"request": {"model": "m", "messages": messages}, "response": response})
    };
    sandbox.write("log", format!("{}\n{}", call(&history[..1], "Sure?"), call(&history, "Wired.")));
    let episode = text(&sandbox.json("record log --seal none")["episodes"][0]["episode_id"]);
    let turns = sandbox.json(format!("read {episode}"))["turns"].take();
    sandbox.ok(format!("{ERASE} {}", text(&turns[0]["id"])));
    let proof = sandbox.ok(format!("prove {} --context --reveal", text(&turns[3]["id"])));
    no_change_goes_unnoticed(&proof, &[]);
    no_change_goes_unnoticed(&sandbox.ok(format!("export {episode}")), &[]);
}

#[test]
fn records_of_links_and_groups() {
    let sandbox = Sandbox::new();
    let [a, b] = [(); 2].map(|()| text(&sandbox.json("add account.json --to agent")["episode_id"]));
    sandbox.ok(format!("seal {a} --posture none"));
    let link = text(
        &sandbox.json(format!(
            "link propose {a} {b} --type INFORMED_BY --signal shared_artifact:1:0.95"
        ))["link_id"],
    );
    sandbox.ok(format!("link quarantine {link} --reason doubt"));
    let membership = text(&sandbox.json(format!("group add g {a}"))["record_id"]);
    sandbox.ok(format!("group role {membership} --role ARCHIVED"));
    sandbox.ok("group declare g 1.0.0");
    sandbox.ok("group bump g 1.1.0");
    sandbox.ok("group declare h 1.0.0");
    let mut records = sandbox.json("link export");
    no_change_goes_unnoticed(&records.to_string(), &[]);
    records.as_object_mut().unwrap().remove("audit");
    no_change_goes_unnoticed(&records.to_string(), &[]);
}

#[test]
fn arp_and_attested_documents() {
    let sandbox = Sandbox::new();
    no_change_goes_unnoticed(&sandbox.ok("arp prove records.jsonl notes:3"), &[]);
    no_change_goes_unnoticed(sandbox.read("records.jsonl").lines().nth(1).unwrap(), &[]);
    sandbox.ok("keygen key.pem");
    let result = sandbox.ok("attested sign account.json --source crm --issuer i --key key.pem");
    no_change_goes_unnoticed(&result, &[]);
    no_change_goes_unnoticed(&result, &[sandbox.read("key.pem.pub")]);
}
