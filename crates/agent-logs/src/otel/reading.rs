//! From the records of one call to the call.

use std::collections::BTreeSet;

use astp_context::{Call, Content, Given, Outcome, Part, Role};
use encoding::json::Value;

use super::{
    bodies::Bodies,
    dialect::{Dialect, MODEL},
    gen_ai, log_events,
    record::Record,
};
use crate::{
    calls::{Answer, Draft, SETTINGS, request, response},
    message::{Origin, Parts, Trust},
    value::*,
    warning::{Cause, Loss, Note},
};

const DROPPED_EVENTS: Loss = Loss(
    Cause::Dropped,
    "the agent's SDK dropped some of the call's events; raise OTEL_SPAN_EVENT_COUNT_LIMIT there",
);
const UPLOADED: Loss = Loss(
    Cause::ByReference,
    "the instrumentation uploaded it and sent only a reference; unset OTEL_INSTRUMENTATION_GENAI_COMPLETION_HOOK, \
     or capture content on spans too",
);
const FLAGGED: Loss = Loss(
    Cause::LengthLimit,
    "the instrumentation says that it cut the content; raise its limit on length",
);
const FLAGGED_BY_ANTHROPIC: Loss = Loss(
    Cause::LengthLimit,
    "Anthropic's SDK cut the content; raise ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES in the agent",
);
const NO_REPLY: Loss =
    Loss(Cause::MissingReply, "the call did not fail, and its telemetry has no reply");

/// The first of these attributes that any of the records has.
fn attribute<'a>(records: &[&'a Record], keys: &[&str]) -> &'a Value {
    let mut values =
        keys.iter().flat_map(|key| records.iter().map(move |record| &record.attributes[key]));
    values.find(|value| is_filled(value)).unwrap_or(&Value::Null)
}

/// The call that `records` tell of, without its ids, labels and times.
pub(super) fn draft(records: &[&Record]) -> Draft {
    let mut bodies = best_bodies(records);
    add_attributes(&mut bodies, records);
    bodies.limit_parts();
    let missing_setup = note_signs_of_loss(&mut bodies, records);

    // An SDK drops the oldest attributes and events, and a length limit cuts the end.
    let mut draft = Draft::new(Trust::Telemetry);
    for loss in bodies.losses.iter().filter(|loss| loss.0 == Cause::Dropped) {
        draft.add_history(Parts::of_gap(Origin::USER, *loss));
    }
    draft.add_request(&bodies.request);
    for loss in bodies.losses.iter().filter(|loss| loss.0 != Cause::Dropped) {
        draft.add_history(Parts::of_gap(Origin::USER, *loss));
    }
    for role in missing_setup {
        draft.add_setup(Parts::of_gap(Origin::of(role), UPLOADED));
    }
    if is_present(&bodies.response) {
        let reasons = items(attribute(records, &["gen_ai.response.finish_reasons"]));
        if let Some(reason) = reasons.iter().find(|reason| response::is_a_cut(reason)) {
            set(&mut bodies.response, "stop_reason", reason.clone());
        }
        draft.add_answer(Answer::Whole(std::mem::take(&mut bodies.response)));
    }
    // A turn that a known limit emptied needs no guess at another cause.
    if bodies.losses.iter().any(|loss| loss.0 == Cause::LengthLimit) {
        let is_guess =
            |note: &Note| matches!(note, Note::Warning(guess) if guess.cause == Cause::EmptyTurn);
        draft.notes.retain(|note| !is_guess(note));
    }
    drop_second_system_prompt(&mut draft.call);
    end(&mut draft, &bodies, records);

    let call = &mut draft.call;
    let name =
        |keys: &[&str]| attribute(records, keys).as_str().map(|name| shortened(name, 256).into());
    call.agent = name(&["gen_ai.agent.name"]).unwrap_or_default();
    call.model = name(&["gen_ai.response.model"])
        .or(call.model.take())
        .or_else(|| name(MODEL))
        .or_else(|| name(&["model"]));
    call.response_id =
        call.response_id.take().or_else(|| name(&["gen_ai.response.id", "ai.response.id"]));
    if bodies.has_replacement || records.iter().any(|record| record.has_replacement) {
        draft.notes.push(Note::replaced_character());
    }
    draft
}

fn has_reply(bodies: &Bodies) -> bool {
    response::is_response(&bodies.response)
        || is_present(first(&bodies.response, &["output", "content"]))
}

/// Of the bodies that the records give, those whose input lacks least, with the best reply of any.
fn best_bodies(records: &[&Record]) -> Bodies {
    let (events, described): (Vec<&Record>, Vec<&Record>) =
        records.iter().partition(|record| log_events::is_event(record));
    let mut all = Vec::new();
    if !events.is_empty() {
        all.push(log_events::read(&events));
    }
    let read = |record: &Record| Some(Dialect::of(record)?.read(record));
    all.extend(described.into_iter().filter_map(read).take(64));
    all.sort_by_key(|bodies| {
        (!is_present(request::history(&bodies.request)), bodies.losses.len(), !has_reply(bodies))
    });
    let mut all = all.into_iter();
    let mut best = all.next().unwrap_or_default();
    if let Some(other) = all.find(has_reply).filter(|_| !has_reply(&best)) {
        best.response = other.response;
        best.lost_reply = other.lost_reply;
    }
    best
}

/// Adds what the convention has in separate attributes, wherever the messages are.
fn add_attributes(bodies: &mut Bodies, records: &[&Record]) {
    let system = ["system", "instructions", "systemInstruction", "system_instruction"];
    if first(&bodies.request, &system).is_null() {
        let instructions = bodies.given(attribute(records, &["gen_ai.system_instructions"]));
        bodies.set("system", instructions);
    }
    if bodies.request["tools"].is_null() {
        bodies.set_tools(attribute(records, &["gen_ai.tool.definitions"]));
    }
    bodies.set("n", attribute(records, &["gen_ai.request.choice.count"]).clone());
    bodies.set("response_format", attribute(records, &["gen_ai.output.type"]).clone());
    bodies.set("previous_response_id", attribute(records, gen_ai::PREVIOUS_RESPONSE).clone());
    for (key, value) in records.iter().flat_map(|record| members(&record.attributes)) {
        if let Some(name) =
            key.strip_prefix("gen_ai.request.").filter(|name| SETTINGS.contains(name))
        {
            bodies.set(name, value.clone());
        }
    }
}

/// Notes the flags and references that show a loss. Returns the roles of the setup that is only referred to.
fn note_signs_of_loss(bodies: &mut Bodies, records: &[&Record]) -> BTreeSet<Role> {
    let has_its_input =
        |record: &&Record| record.is_span && !record.attributes["input.value"].is_null();
    if records.iter().any(|record| record.has_dropped_events) && !records.iter().any(has_its_input)
    {
        bodies.losses.retain(|loss| loss.0 != Cause::CaptureOff);
        bodies.lose(DROPPED_EVENTS);
    }
    let mut missing_setup = BTreeSet::new();
    for (key, value) in records.iter().flat_map(|record| members(&record.attributes)) {
        let is_set = is_true(value) || text(value).eq_ignore_ascii_case("true");
        if is_set && key.ends_with("truncated") {
            let is_anthropics = key.starts_with("anthropic.");
            bodies.lose(if is_anthropics { FLAGGED_BY_ANTHROPIC } else { FLAGGED });
        }
        let Some(referred) = key.strip_suffix("_ref").or(key.strip_suffix(".ref")) else {
            continue;
        };
        match referred {
            _ if !attribute(records, &[referred]).is_null() => {}
            "gen_ai.system_instructions" => _ = missing_setup.insert(Role::System),
            "gen_ai.tool.definitions" => _ = missing_setup.insert(Role::Tools),
            "gen_ai.output.messages" => bodies.lost_reply = Some(UPLOADED),
            _ if referred.starts_with("gen_ai.") || referred == "body" => bodies.lose(UPLOADED),
            _ => {}
        }
    }
    missing_setup
}

/// Sets the outcome, and says why a reply is missing.
fn end(draft: &mut Draft, bodies: &Bodies, records: &[&Record]) {
    let has_failed = records.iter().any(|record| record.has_failed)
        || is_filled(attribute(records, &["error.type"]));
    if draft.call.replies.is_empty() {
        let is_declared = draft.call.fetched.iter().any(|given| given.content == Content::Missing);
        if has_failed || draft.call.outcome == Outcome::Failed {
            draft.call.outcome = Outcome::Failed;
        } else if let Some(loss) = bodies.lost_reply.filter(|loss| !bodies.losses.contains(loss)) {
            draft.notes.push(Note::lost_reply(loss));
        } else if bodies.losses.is_empty() && !is_declared {
            draft.notes.push(Note::lost_reply(NO_REPLY));
        }
    } else if let Some(loss) = bodies.lost_reply {
        draft.add_choice(Parts::of_gap(Origin::of(Role::MissingReply), loss));
        draft.call.outcome = Outcome::CutOff;
    } else if has_failed {
        draft.call.outcome = Outcome::CutOff;
    }
}

/// A system prompt that is among the messages and in a separate attribute was given once.
fn drop_second_system_prompt(call: &mut Call) {
    fn prompt(given: &Given) -> Option<&[u8]> {
        match &given.content {
            Content::Bytes(bytes) if given.provision.role == Some(Role::System) => Some(bytes),
            _ => None,
        }
    }
    let among_messages = Vec::from_iter(call.history.iter().filter_map(|part| match part {
        Part::Given(given) => prompt(given),
        _ => None,
    }));
    if among_messages.is_empty() || call.setup.iter().all(|given| prompt(given).is_none()) {
        return;
    }
    // One of the two may have joined the parts.
    let words = |parts: &[&[u8]]| {
        Vec::from_iter(parts.concat().into_iter().filter(|byte| !byte.is_ascii_whitespace()))
    };
    let is_all_repeated =
        words(&among_messages) == words(&Vec::from_iter(call.setup.iter().filter_map(prompt)));
    let is_repeated = |text: &[u8]| {
        is_all_repeated || among_messages.iter().take(256).any(|other| *other == text)
    };
    call.setup.retain(|given| !prompt(given).is_some_and(is_repeated));
}
