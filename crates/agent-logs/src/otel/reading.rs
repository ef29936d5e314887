//! From the records of one call to the call.

use astp_context::{Call, Content, Given, Outcome, Part, Role, SeenBy};
use encoding::json::Value;

use super::{
    account::Account,
    dialect::{Dialect, MODEL},
    gen_ai, log_events,
    record::Record,
};
use crate::{
    calls::{Draft, SETTINGS, answer::Answer, request, response},
    message::Origin,
    options::Options,
    value::{first, is_filled, is_present, is_true, items, members, shortened, text},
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
pub(super) fn draft(records: &[&Record], options: &Options) -> Draft {
    let mut account = best_account(records);
    add_attributes(&mut account, records);
    account.limit_parts();
    let missing_setup = note_signs_of_loss(&mut account, records);

    let mut draft = Draft::new(SeenBy::Telemetry, options);
    // An SDK drops the oldest attributes and events, and a length limit cuts the end.
    let (before, after): (Vec<Loss>, Vec<Loss>) =
        account.losses.iter().partition(|loss| loss.0 == Cause::Dropped);
    draft.add_history(
        before.into_iter().flat_map(|loss| Origin::of(Role::User).gap(loss)).collect(),
    );
    draft.add_request(&account.request);
    draft
        .add_history(after.into_iter().flat_map(|loss| Origin::of(Role::User).gap(loss)).collect());
    draft.add_setup(
        missing_setup.into_iter().flat_map(|role| Origin::of(role).gap(UPLOADED)).collect(),
    );
    if is_present(&account.response) {
        let reasons = items(attribute(records, &["gen_ai.response.finish_reasons"]));
        if let Some(reason) = reasons.iter().find(|reason| response::is_a_cut(reason)) {
            crate::value::set(&mut account.response, "stop_reason", reason.clone());
        }
        draft.add_answer(Answer::Whole(std::mem::take(&mut account.response)));
    }
    // A turn that a known limit emptied needs no guess at another cause.
    if account.losses.iter().any(|loss| loss.0 == Cause::LengthLimit) {
        draft.notes.retain(
            |note| !matches!(note, Note::Warning(warning) if warning.cause == Cause::EmptyTurn),
        );
    }
    drop_second_system_prompt(&mut draft.call);
    end(&mut draft, &account, records);

    let call = &mut draft.call;
    let name =
        |keys: &[&str]| attribute(records, keys).as_str().map(|name| shortened(name, 256).into());
    call.agent = name(&["gen_ai.agent.name"]).unwrap_or_else(|| options.agent.clone());
    call.model = name(&["gen_ai.response.model"])
        .or(call.model.take())
        .or_else(|| name(MODEL))
        .or_else(|| name(&["model"]));
    call.response_id =
        call.response_id.take().or_else(|| name(&["gen_ai.response.id", "ai.response.id"]));
    if account.has_replacement || records.iter().any(|record| record.has_replacement) {
        draft.notes.push(Note::replaced_character());
    }
    draft
}

fn has_reply(account: &Account) -> bool {
    response::is_response(&account.response)
        || is_present(first(&account.response, &["output", "content"]))
}

/// Of the accounts that the records give, the one whose input lacks least, with the best reply of any.
fn best_account(records: &[&Record]) -> Account {
    let events =
        Vec::from_iter(records.iter().copied().filter(|record| log_events::is_event(record)));
    let described = records.iter().filter(|record| !log_events::is_event(record));
    let mut accounts = Vec::from_iter(
        described.filter_map(|record| Some(Dialect::of(record)?.read(record))).take(64),
    );
    if !events.is_empty() {
        accounts.insert(0, log_events::read(&events));
    }
    accounts.sort_by_key(|account| {
        (!is_present(request::history(&account.request)), account.losses.len(), !has_reply(account))
    });
    let mut accounts = accounts.into_iter();
    let mut best = accounts.next().unwrap_or_default();
    if let Some(other) = accounts.find(has_reply).filter(|_| !has_reply(&best)) {
        best.response = other.response;
        best.lost_reply = other.lost_reply;
    }
    best
}

/// Adds what the convention has in attributes of their own, wherever the messages are.
fn add_attributes(account: &mut Account, records: &[&Record]) {
    let system = ["system", "instructions", "systemInstruction", "system_instruction"];
    if first(&account.request, &system).is_null() {
        let instructions = account.given(attribute(records, &["gen_ai.system_instructions"]));
        account.set("system", instructions);
    }
    if account.request["tools"].is_null() {
        account.set_tools(attribute(records, &["gen_ai.tool.definitions"]));
    }
    let renamed = [("gen_ai.request.choice.count", "n"), ("gen_ai.output.type", "response_format")];
    let held = gen_ai::PREVIOUS_RESPONSE.iter().map(|key| (*key, "previous_response_id"));
    let mut settings = Vec::from_iter(
        renamed.into_iter().chain(held).map(|(key, name)| (name, attribute(records, &[key]))),
    );
    for record in records.iter().filter(|record| !log_events::is_event(record)) {
        let stated = members(&record.attributes)
            .filter_map(|(key, value)| Some((key.strip_prefix("gen_ai.request.")?, value)));
        settings.extend(stated.filter(|(name, _)| SETTINGS.contains(name)));
    }
    for (name, value) in settings {
        if account.request[name].is_null() {
            account.set(name, value.clone());
        }
    }
}

/// Notes the flags and references that show a loss. Returns the roles of the setup that is only referred to.
fn note_signs_of_loss(account: &mut Account, records: &[&Record]) -> Vec<Role> {
    let has_its_input =
        |record: &&Record| record.is_span && !record.attributes["input.value"].is_null();
    if records.iter().any(|record| record.has_dropped_events) && !records.iter().any(has_its_input)
    {
        account.losses.retain(|loss| loss.0 != Cause::CaptureOff);
        account.lose(DROPPED_EVENTS);
    }
    let mut missing_setup = Vec::new();
    for (key, value) in records.iter().flat_map(|record| members(&record.attributes)) {
        let is_set = is_true(value) || text(value).eq_ignore_ascii_case("true");
        if is_set && key.ends_with("truncated") {
            account.lose(if key.starts_with("anthropic.") {
                FLAGGED_BY_ANTHROPIC
            } else {
                FLAGGED
            });
        }
        let Some(referred) = key.strip_suffix("_ref").or(key.strip_suffix(".ref")) else {
            continue;
        };
        match referred {
            _ if !attribute(records, &[referred]).is_null() => {}
            "gen_ai.system_instructions" => missing_setup.push(Role::System),
            "gen_ai.tool.definitions" => missing_setup.push(Role::Tools),
            "gen_ai.output.messages" => account.lost_reply = Some(UPLOADED),
            _ if referred.starts_with("gen_ai.") || referred == "body" => account.lose(UPLOADED),
            _ => {}
        }
    }
    missing_setup.sort();
    missing_setup.dedup();
    missing_setup
}

/// Sets the outcome, and says why a reply is missing.
fn end(draft: &mut Draft, account: &Account, records: &[&Record]) {
    let has_failed = records.iter().any(|record| record.has_failed)
        || is_filled(attribute(records, &["error.type"]));
    if draft.call.replies.is_empty() {
        let is_declared = draft.call.fetched.iter().any(|given| given.content == Content::Missing);
        if has_failed || draft.call.outcome == Outcome::Failed {
            draft.call.outcome = Outcome::Failed;
        } else if let Some(loss) = account.lost_reply.filter(|loss| !account.losses.contains(loss))
        {
            draft.notes.push(Note::lost_reply(loss));
        } else if account.losses.is_empty() && !is_declared {
            draft.notes.push(Note::lost_reply(NO_REPLY));
        }
    } else if let Some(loss) = account.lost_reply {
        draft.add_choice(Origin::of(Role::MissingReply).gap(loss));
        draft.call.outcome = Outcome::CutOff;
    } else if has_failed {
        draft.call.outcome = Outcome::CutOff;
    }
}

/// A system prompt that is among the messages and in an attribute of its own was given once.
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
    // One of the two may have joined the parts.
    let words = |parts: &[&[u8]]| {
        Vec::from_iter(parts.concat().into_iter().filter(|byte| !byte.is_ascii_whitespace()))
    };
    let is_all_repeated = !among_messages.is_empty()
        && words(&among_messages) == words(&Vec::from_iter(call.setup.iter().filter_map(prompt)));
    let is_repeated = |text: &[u8]| {
        is_all_repeated || among_messages.iter().take(256).any(|other| *other == text)
    };
    call.setup.retain(|given| !prompt(given).is_some_and(is_repeated));
}
