//! Our own constructions for messages.

use anyhow::Result;
use astp_context::{
    Before, ContentHash, InputsHash, Message, MessageTombstone, Outcome, Place, PlaceHash, Role,
    Run, SealedCall, SeenBy, TimeSource, Uuid, commit_message,
};
use serde_json::json;

use super::{
    Case, Construction,
    published::{EPISODE, id, salt},
};

const REPLY: &str = "Your refund will arrive in 5 days.";

fn text(name: &str, text: &str) -> Case {
    let inputs = json!({"salt": salt(), "text_hex": const_hex::encode(text)});
    Case::new(name, inputs, ContentHash::message_preimage(&salt(), text.as_bytes()))
}

fn inputs(name: &str, entry_ids: &[Uuid]) -> Case {
    Case::new(name, json!({"entry_ids": entry_ids}), InputsHash::preimage(entry_ids))
}

fn message(name: &str, message: &Message) -> Case {
    let leaf_hash = message.segment(EPISODE).map(|segment| segment.hash());
    Case::new(name, json!(message), message.preimage())
        .with(json!({"segment": message.segment(EPISODE), "leaf_hash": leaf_hash}))
}

fn place(name: &str, place: &Place, previous: Option<PlaceHash>) -> Case {
    Case::new(name, json!({"previous_hash": previous, "place": place}), place.preimage(previous))
}

/// The places of a question and of part of its answer, and a reply that had those and a system prompt.
fn contexts(reply: &Message, specification: &'static str) -> Result<[Construction; 2]> {
    let system =
        Place { turn_id: id(0x200), role: Role::System, parts: None, held_by_provider: false };
    let question = Place { turn_id: id(0x201), role: Role::User, ..system.clone() };
    let answer = Place {
        turn_id: id(0x4ff),
        role: Role::Assistant,
        parts: Some(vec![1, 2]),
        held_by_provider: true,
    };
    let after_question = Some(question.hash(None));
    let call = SealedCall {
        model: Some("model-α".into()),
        outcome: Outcome::Complete,
        response_id: Some("resp_1".into()),
        seen_by: SeenBy::Proxy,
        started_at: Some("2026-01-01T00:07:58.000Z".parse()?),
        ended_at: Some(reply.written_at),
        context: vec![
            Run { last: system.hash(None), length: 1 },
            Run { last: answer.hash(after_question), length: 2 },
        ],
    };
    let bare = SealedCall {
        model: None,
        outcome: Outcome::CutOff,
        response_id: None,
        seen_by: SeenBy::Caller,
        started_at: None,
        ended_at: None,
        context: Vec::new(),
    };
    let answering = |call| Message { before: Before::Call(Box::new(call)), ..reply.clone() };
    Ok([
        Construction {
            file: "ctxseal/place",
            specification,
            rule: "SHA3-256(\"CTXSEAL_PLACE:v1:\" ‖ HASH|NULL(previous_hash) ‖ UUID(turn_id) ‖ STRING(role) \
                   ‖ LIST(UINT(part)…)|NULL ‖ BOOL(held_by_provider))",
            cases: vec![
                place("a system prompt", &system, None),
                place("a question", &question, None),
                place("two parts of its answer, held by the provider", &answer, after_question),
            ],
        },
        Construction {
            file: "ctxseal/message-2",
            specification,
            rule: "SHA3-256(\"CTXSEAL_MESSAGE:v2:\" ‖ UUID(message_id) ‖ UINT(sequence_index) \
                   ‖ STRING(author) ‖ TIMESTAMP(written_at) ‖ STRING(time_source) ‖ HASH(text_hash) \
                   ‖ STRING|NULL(model) ‖ STRING(outcome) ‖ STRING|NULL(response_id) ‖ STRING(seen_by) \
                   ‖ TIMESTAMP|NULL(started_at) ‖ TIMESTAMP|NULL(ended_at) ‖ LIST(HASH(last) ‖ UINT(length)…))",
            cases: vec![
                message("a context of two runs", &answering(call)),
                message("nothing but the outcome is known", &answering(bare)),
            ],
        },
    ])
}

pub(super) fn all() -> Result<Vec<Construction>> {
    let reply = Message {
        message_id: id(0x500),
        sequence_index: Some(3),
        author: "agent-α".into(),
        written_at: "2026-01-01T00:08:00.123Z".parse()?,
        time_source: TimeSource::Given,
        text_hash: commit_message(&salt(), REPLY.as_bytes())?,
        before: Before::Inputs(InputsHash::of(&[id(0x200), id(0x201)])),
    };
    let signal = Message {
        sequence_index: None,
        author: "".into(),
        time_source: TimeSource::Recorded,
        before: Before::Inputs(InputsHash::of(&[])),
        ..reply.clone()
    };
    let tombstone = MessageTombstone {
        tombstone_id: id(0x401),
        episode_id: EPISODE,
        message_id: reply.message_id,
        message_hash: reply.hash(),
        erased_at: "2026-01-01T01:00:00.123Z".parse()?,
        erasure_authority: "GDPR-Art17".into(),
        erasure_request_id: "dsr-2026-0142".into(),
        erased_by: "privacy-officer".into(),
    };
    let specification = "docs/constructions/messages.md";
    let [places, calls] = contexts(&reply, "docs/constructions/contexts.md")?;
    Ok(vec![
        places,
        calls,
        Construction {
            file: "ctxseal/message-text",
            specification,
            rule: "SHA3-256(\"CTXSEAL_MESSAGE_TEXT:v1:\" ‖ BYTES(salt) ‖ BYTES(text))",
            cases: vec![
                text("a reply", REPLY),
                text("empty", ""),
                text("never normalized", "e\u{301}\r\n"),
            ],
        },
        Construction {
            file: "ctxseal/message-inputs",
            specification,
            rule: "SHA3-256(\"CTXSEAL_MESSAGE_INPUTS:v1:\" ‖ LIST(UUID(entry_id)…))",
            cases: vec![
                inputs("none", &[]),
                inputs("two", &[id(0x200), id(0x201)]),
                inputs("the same two, swapped", &[id(0x201), id(0x200)]),
            ],
        },
        Construction {
            file: "ctxseal/message",
            specification,
            rule: "SHA3-256(\"CTXSEAL_MESSAGE:v1:\" ‖ UUID(message_id) ‖ UINT|NULL(sequence_index) \
                   ‖ STRING(author) ‖ TIMESTAMP(written_at) ‖ STRING(time_source) ‖ HASH(text_hash) \
                   ‖ HASH(inputs_hash))",
            cases: vec![message("a reply", &reply), message("a signal", &signal)],
        },
        Construction {
            file: "ctxseal/message-tombstone",
            specification,
            rule: "SHA3-256(\"CTXSEAL_MESSAGE_TOMBSTONE:v1:\" ‖ UUID(tombstone) ‖ UUID(episode) \
                   ‖ UUID(message) ‖ HASH ‖ TIMESTAMP ‖ STRING(authority) ‖ STRING(request) ‖ STRING(by))",
            cases: vec![
                Case::new("an erased reply", json!(tombstone), tombstone.preimage())
                    .with(json!({"codicil": tombstone.codicil()})),
            ],
        },
    ])
}
