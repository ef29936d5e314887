//! A request: the history, and all that a model is given beside it.

use std::borrow::Cow;

use astp_context::{Part, Role};
use encoding::{json::Value, object};

use super::members::{BOOKKEEPING, GIVEN, RESPONSE, SETTINGS};
use crate::{
    labels,
    message::{self, Origin, Piece, definitions, gemini, losses::Trust},
    time,
    value::{
        self, at, first, has_any, is_filled, is_listed, is_present, items, members, name,
        object_of, one_or_more,
    },
    warning::{Cause, Loss, Note, unlisted},
};

const HELD: Loss = Loss(
    Cause::HeldHistory,
    "the provider holds the turns before this request; have the agent send its whole history",
);

pub(crate) fn is_request(value: &Value) -> bool {
    let has_input = match &value["input"] {
        Value::Array(input) => input.iter().any(|item| has_any(item, &["role", "type", "id"])),
        Value::Null => value["prompt"].get("id").is_some() && value.get("output").is_none(),
        _ => has_any(
            value,
            &["model", "instructions", "prompt", "previous_response_id", "conversation"],
        ),
    };
    let has_contents =
        one_or_more(&value["contents"]).iter().any(|content| content.get("parts").is_some())
            || is_present(&value["contents"]) && value.get("model").is_some();
    !has_any(value, &["type", "role"])
        && (has_input || has_contents || value["messages"].as_array().is_some())
}

pub(crate) fn model(request: &Value) -> Option<String> {
    name(request, &["model", "modelId"])
}

/// The member that holds the history. A bare array is all history.
pub(crate) fn history(request: &Value) -> &Value {
    if request.as_array().is_some() {
        request
    } else {
        first(request, &["messages", "input", "contents"])
    }
}

/// The messages and items of the history.
pub(crate) fn turns(request: &Value) -> Cow<'_, [Value]> {
    let history = history(request);
    if !request["contents"].is_null() {
        return gemini::turns(history).into();
    }
    match history {
        Value::String(_) => vec![object! { "role" => "user", "content" => history.clone() }].into(),
        _ => one_or_more(history).into(),
    }
}

/// The history that the provider holds: that of an earlier call, or else a gap.
pub(crate) fn held_history(request: &Value) -> (Option<Part>, Vec<Piece>) {
    // A thread keeps the system prompt and tools that it was made with. A previous response does not.
    for (path, with_setup) in
        [("previous_response_id", false), ("thread/previous_message_id", true)]
    {
        if let Some(id) = name(request, &[path]) {
            return (Some(Part::Held { response_id: id.into(), with_setup }), Vec::new());
        }
    }
    let stored =
        first(request, &["conversation/id", "conversation", "cachedContent", "cached_content"]);
    (None, if is_filled(stored) { gap_for_held_history(stored) } else { Vec::new() })
}

pub(crate) fn gap_for_held_history(id: &Value) -> Vec<Piece> {
    Origin::of(Role::HeldHistory).from(id).gap(HELD)
}

/// The system prompt, the tools, the settings, and gaps for what the request only names.
pub(crate) fn setup(request: &Value, trust: Trust) -> Vec<Piece> {
    let mut pieces = stored_prompt(request);
    pieces.extend(system_prompt(request));
    pieces.extend(tools(request));
    for (path, id) in [("mcp_servers", "name"), ("container/skills", "skill_id")] {
        for named in items(at(request, path)) {
            pieces.extend(Origin::of(Role::Tools).from(&named[id]).pointer());
        }
    }
    pieces.extend(settings(request, trust));
    pieces
}

fn stored_prompt(request: &Value) -> Vec<Piece> {
    let origin = Origin::of(Role::System).titled("Stored prompt");
    let prompt = &request["prompt"];
    let mut pieces = message::unknown_members(prompt, &[&["id", "version", "variables"]]);
    if prompt.as_object().is_some() && is_present(prompt) || is_present(&request["promptVariables"])
    {
        pieces.extend(origin.from(&prompt["id"]).pointer());
    } else {
        pieces.extend(origin.optional(prompt));
    }
    for (name, variable) in
        members(&prompt["variables"]).chain(members(&request["promptVariables"]))
    {
        pieces.extend(message::content(&Value::Array(vec![variable.clone()]), origin.titled(name)));
    }
    pieces
}

pub(super) fn system_prompt(request: &Value) -> Vec<Piece> {
    let origin = Origin::of(Role::System).titled("System prompt");
    let mut pieces = Vec::new();
    if is_filled(&request["system"]) {
        pieces.extend(message::content(&request["system"], origin));
    }
    match &request["instructions"] {
        Value::Array(turns) => {
            pieces.extend(turns.iter().flat_map(|turn| message::read(turn, Role::System)))
        }
        text => pieces.extend(origin.optional(text)),
    }
    let instruction = first(request, &["systemInstruction", "system_instruction"]);
    if is_filled(instruction) {
        let parts = one_or_more(instruction.get("parts").unwrap_or(instruction));
        pieces.extend(message::read(&gemini::message("system", parts), Role::System));
    }
    pieces
}

pub(super) fn tools(request: &Value) -> Vec<Piece> {
    let origin = Origin::of(Role::Tools).titled("Tool definitions");
    let mut pieces = Vec::new();
    for path in ["tools", "functions", "toolConfig/tools"] {
        let tools = at(request, path);
        let tools = if request["contents"].is_null() {
            Cow::Borrowed(tools)
        } else {
            Cow::Owned(gemini::in_camel_case(tools))
        };
        pieces.extend(origin.optional(&definitions(&tools)));
    }
    pieces
}

/// One entry for all the settings. On the wire, every member that is no bookkeeping is one.
fn settings(request: &Value, trust: Trust) -> Vec<Piece> {
    let known = [GIVEN, SETTINGS, BOOKKEEPING, time::MEMBERS, labels::SESSION];
    let is_setting =
        |key: &str| SETTINGS.contains(&key) || trust == Trust::Wire && !is_listed(key, &known);
    let settings = members(request).filter(|(key, member)| is_present(member) && is_setting(key));
    let mut settings = definitions(&object_of(settings.map(|(key, member)| (key, member.clone()))));
    value::take(&mut settings, "toolConfig/tools");
    if !is_present(&settings["toolConfig"]) {
        value::take(&mut settings, "toolConfig");
    }
    let mut pieces = Origin::of(Role::Settings).titled("Settings").optional(&settings);

    // A log may have the response in the same object.
    let beside: &[&str] =
        if has_any(request, &["choices", "output", "candidates"]) { RESPONSE } else { &[] };
    for key in unlisted(request, &[&known[..], &[beside, &["response"]]].concat()) {
        let is_logged = matches!(trust, Trust::Log | Trust::CodingAgent);
        pieces.push(Piece::Note(if is_logged {
            Note::unknown("member", key)
        } else {
            Note::unknown_aside("member", key)
        }));
    }
    pieces
}
