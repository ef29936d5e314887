//! Our own constructions for messages.

use anyhow::Result;
use astp_context::{
    ContentHash, InputsHash, Message, MessageTombstone, TimeSource, Uuid, commit_message,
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

pub(super) fn all() -> Result<Vec<Construction>> {
    let reply = Message {
        message_id: id(0x500),
        sequence_index: Some(3),
        author: "agent-α".into(),
        written_at: "2026-01-01T00:08:00.123Z".parse()?,
        time_source: TimeSource::Given,
        text_hash: commit_message(&salt(), REPLY.as_bytes())?,
        inputs_hash: InputsHash::of(&[id(0x200), id(0x201)]),
    };
    let signal = Message {
        sequence_index: None,
        author: "".into(),
        time_source: TimeSource::Recorded,
        inputs_hash: InputsHash::of(&[]),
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
    Ok(vec![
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
