//! What each audience is told exists.

use std::collections::HashSet;

use encoding::json::Value;

use super::{
    Checked, Transcript,
    disclosure::place,
    transcript::Document::{self, AdminList, Discover, PublicList, RejectedCall},
    withheld::{Withheld, words},
};
use crate::wire::{CONTEXT, PROVENANCE};

const INTERNAL_ERROR: i64 = -32603;

pub(super) fn extension_declared(transcript: &Transcript) -> Checked {
    let id = &transcript.extension_id;
    let declared =
        transcript.result(Discover)?["capabilities"]["extensions"][id].as_object().is_some();
    Discover.require(
        declared,
        format_args!("at /response/result/capabilities/extensions: {id} is not declared"),
    )
}

fn tools(transcript: &Transcript, list: Document) -> Checked<&[Value]> {
    let result = transcript.result(list)?;
    list.require(
        result["nextCursor"].is_null(),
        "at /response/result/nextCursor: this is only one page of the list",
    )?;
    result["tools"]
        .as_array()
        .ok_or_else(|| list.failure("at /response/result/tools: expected an array"))
}

pub(super) fn admin_tool_hidden(transcript: &Transcript) -> Checked {
    let name = &transcript.params(RejectedCall)["name"];
    RejectedCall
        .require(name.as_str().is_some(), "at /request/params/name: expected a tool's name")?;
    let lists = |list| Ok(tools(transcript, list)?.iter().any(|tool| tool["name"] == *name));
    AdminList.require(
        lists(AdminList)?,
        format_args!("at /response/result/tools: {name} is not listed"),
    )?;
    PublicList
        .require(!lists(PublicList)?, format_args!("at /response/result/tools: {name} is listed"))
}

pub(super) fn list_private(transcript: &Transcript) -> Checked {
    let set =
        |list| Ok(tools(transcript, list)?.iter().map(Value::to_string).collect::<HashSet<_>>());
    let varies = set(PublicList)? != set(AdminList)?;
    [PublicList, AdminList].into_iter().try_for_each(|list| {
        let private = transcript.result(list)?["cacheScope"].as_str() == Some("private");
        list.require(
            private || !varies,
            "at /response/result/cacheScope: the list varies by authorization but is not private",
        )
    })
}

pub(super) fn admin_call_rejected(transcript: &Transcript) -> Checked {
    let response = transcript.response(RejectedCall)?;
    let is_error = match response.get("result") {
        Some(result) => result["isError"] == true.into(),
        None => response["error"].as_object().is_some(),
    };
    RejectedCall.require(is_error, "at /response: the call succeeded")?;
    RejectedCall.require(
        response["error"]["code"] != INTERNAL_ERROR.into(),
        "at /response/error: the server failed, which is no refusal",
    )?;
    let quoted_provenance = format!("\"{PROVENANCE}\"");
    let is_bundle = |(_, text): &(String, String)| {
        ["structuredContent", CONTEXT, PROVENANCE].contains(&&**text)
            || text.contains(&quoted_provenance)
    };
    let bundle = words(response, "/response".into()).into_iter().find(is_bundle).map(|(at, _)| at);
    let leak = || {
        Withheld::of(transcript)
            .ok()?
            .leak_in(response, |path| place(transcript, RejectedCall, path))
    };
    bundle.or_else(leak).map_or(Ok(()), |at| {
        Err(RejectedCall.failure(format_args!("at {at}: the error carries context")))
    })
}
