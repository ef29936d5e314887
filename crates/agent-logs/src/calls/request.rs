//! A request: the history, and all that a model is given beside it.

use std::borrow::Cow;

use astp_context::{Part, Role};
use encoding::{json::Value, object};

use super::members::{BOOKKEEPING, GIVEN, RESPONSE, SETTINGS};
use crate::{
    labels,
    message::{Origin, Parts, Trust, gemini, unlisted},
    secrets::without_secrets,
    time,
    value::*,
    warning::{Cause, Loss, Note},
};

pub(crate) const HELD: Loss = Loss(
    Cause::HeldHistory,
    "the provider holds the turns before this request; have the agent send its whole history",
);

pub(crate) fn is_request(value: &Value) -> bool {
    let beside_a_text = ["model", "instructions", "prompt", "previous_response_id", "conversation"];
    let has_input = match &value["input"] {
        Value::Array(input) => input.iter().any(|item| has_any(item, &["role", "type", "id"])),
        Value::Null => value["prompt"].get("id").is_some() && value.get("output").is_none(),
        _ => has_any(value, &beside_a_text),
    };
    let contents = &value["contents"];
    let has_contents = one_or_more(contents).iter().any(|content| content.get("parts").is_some())
        || is_present(contents) && value.get("model").is_some();
    !has_any(value, &["type", "role"])
        && (has_input || has_contents || value["messages"].as_array().is_some())
}

pub(crate) fn model(request: &Value) -> Option<String> {
    name(request, &["model", "modelId"])
}

/// The member that holds the history. A bare array is all history.
pub(crate) fn history(request: &Value) -> &Value {
    match request {
        Value::Array(_) => request,
        _ => first(request, &["messages", "input", "contents"]),
    }
}

/// The messages and items of the history.
pub(crate) fn turns(request: &Value) -> Cow<'_, [Value]> {
    match history(request) {
        contents if !request["contents"].is_null() => gemini::turns(contents).into(),
        Value::String(text) => vec![object! { "role" => "user", "content" => text }].into(),
        turns => one_or_more(turns).into(),
    }
}

/// The history that the provider holds: that of an earlier call, or else a gap.
pub(crate) fn held_history(request: &Value) -> Parts {
    let mut parts = Parts::new(Trust::Wire);
    let stored = ["conversation/id", "conversation", "cachedContent", "cached_content"];
    if let Some(id) = name(request, &["previous_response_id", "thread/previous_message_id"]) {
        // A thread keeps the system prompt and tools that it was made with. A previous response does not.
        let with_setup = !is_filled(&request["previous_response_id"]);
        parts.list.push(Part::Held { response_id: id.into(), with_setup });
    } else if is_filled(first(request, &stored)) {
        parts.gap(Origin::of(Role::HeldHistory).from(first(request, &stored)), HELD);
    }
    parts
}

/// The system prompt, the tools, the settings, and gaps for what the request only names.
pub(crate) fn setup(request: &Value, trust: Trust) -> Parts {
    let mut parts = Parts::new(trust);
    stored_prompt(request, &mut parts);
    system_prompt(request, &mut parts);
    tools(request, &mut parts);
    for (path, id) in [("mcp_servers", "name"), ("container/skills", "skill_id")] {
        for named in items(at(request, path)) {
            parts.pointer(Origin::TOOLS.from(&named[id]));
        }
    }
    settings(request, &mut parts);
    parts
}

fn stored_prompt(request: &Value, parts: &mut Parts) {
    let origin = Origin::SYSTEM.titled("Stored prompt");
    let prompt = &request["prompt"];
    let variables = &request["promptVariables"];
    parts.check_members(prompt, &[&["id", "version", "variables"]]);
    if members(prompt).next().is_some() || is_present(variables) {
        parts.pointer(origin.from(&prompt["id"]));
    } else {
        parts.optional(origin, prompt);
    }
    for (name, variable) in members(&prompt["variables"]).chain(members(variables)) {
        parts.part(variable, origin.titled(name));
    }
}

pub(super) fn system_prompt(request: &Value, parts: &mut Parts) {
    if is_filled(&request["system"]) {
        parts.content(&request["system"], Origin::SYSTEM);
    }
    match &request["instructions"] {
        Value::Array(turns) => parts.read(turns, Role::System),
        text => parts.optional(Origin::SYSTEM, text),
    }
    let instruction = first(request, &["systemInstruction", "system_instruction"]);
    if is_filled(instruction) {
        parts.read(&[gemini::message("system", gemini::parts(instruction))], Role::System);
    }
}

pub(super) fn tools(request: &Value, parts: &mut Parts) {
    for path in ["tools", "functions", "toolConfig/tools"] {
        let mut tools = without_secrets(at(request, path));
        if !request["contents"].is_null() {
            tools = gemini::in_camel_case(&tools);
        }
        parts.optional(Origin::TOOLS, &tools);
    }
}

/// One entry for all the settings. On the wire, every member that is no bookkeeping is one.
fn settings(request: &Value, parts: &mut Parts) {
    let known = [GIVEN, SETTINGS, BOOKKEEPING, time::MEMBERS, labels::SESSION];
    let is_new =
        |key: &str| parts.trust == Trust::Wire && known.iter().all(|list| !list.contains(&key));
    let is_setting = |key: &str| SETTINGS.contains(&key) || is_new(key);
    let mut settings = select(request, |key, member| is_present(member) && is_setting(key));
    take(&mut settings, "toolConfig/tools");
    if !is_present(&settings["toolConfig"]) {
        take(&mut settings, "toolConfig");
    }
    parts.optional(Origin::SETTINGS, &without_secrets(&settings));

    // A log may have the response in the same object.
    let has_response = has_any(request, &["choices", "output", "candidates"]);
    let beside = if has_response { RESPONSE } else { &[] };
    for key in
        unlisted(request, &[GIVEN, SETTINGS, BOOKKEEPING, time::MEMBERS, beside, &["response"]])
    {
        parts.notes.push(match parts.trust {
            Trust::Log => Note::unknown("member", key),
            _ => Note::unknown_aside("member", key),
        });
    }
}
