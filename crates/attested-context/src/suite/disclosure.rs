//! What public is not told, and what both results say of their sources.

use super::{
    Checked, Transcript,
    transcript::Document::{self, DeniedCall, Discover, FullCall, PublicList},
    withheld::{Place, Withheld},
};
use crate::{
    pointer, provenance,
    wire::{CONTEXT, POINTER, PROVENANCE, RETRIEVED_AT, SOURCE},
};

const SERVER_INFO: &str = "io.modelcontextprotocol~1serverInfo";

pub(super) fn denied_absent(transcript: &Transcript) -> Checked {
    let same = ["name", "arguments"]
        .iter()
        .all(|member| transcript.params(FullCall)[member] == transcript.params(DeniedCall)[member]);
    DeniedCall.require(same, "at /request/params: the two calls differ in tool or arguments")?;
    let withheld = Withheld::of(transcript)?;
    if let Some(at) = withheld.changed {
        return Err(DeniedCall
            .failure(format_args!("at {at} of the context: a value is changed, masked or added")));
    }
    DeniedCall.require(
        !withheld.pointers.is_empty(),
        "nothing is withheld, so the transcript shows no denial",
    )
}

/// The rejected call is judged by `admin-call-rejected`.
pub(super) fn no_denied_pointer(transcript: &Transcript) -> Checked {
    let withheld = Withheld::of(transcript)?;
    [DeniedCall, PublicList, Discover].into_iter().try_for_each(|document| {
        let mut response = transcript.get(document)["response"].clone();
        if let DeniedCall = document {
            // The context is judged by `denied-absent`, and its text by `text-matches`.
            for elsewhere in
                ["/result/content/0/text", &format!("/result/structuredContent/{CONTEXT}")]
            {
                response.pointer_mut(elsewhere).map(std::mem::take);
            }
        }
        let leak = withheld.leak_in(&response, |path| place(transcript, document, path));
        leak.map_or(Ok(()), |at| {
            Err(document.failure(format_args!("at {at}: this names something withheld")))
        })
    })
}

/// What the place at `path` in the response of `document` is for.
pub(super) fn place(transcript: &Transcript, document: Document, path: &[&str]) -> Place {
    let is_ours = |key: &str| pointer::child("", &transcript.extension_id)[1..] == *key;
    match path {
        ["jsonrpc" | "id" | "result" | "error"]
        | ["error", "code"]
        | ["result", "resultType" | "content" | "structuredContent" | "isError" | "_meta"]
        | ["result", "ttlMs" | "cacheScope" | "supportedVersions", ..]
        | ["result", "content", _, "type"]
        | ["result", "structuredContent", CONTEXT | PROVENANCE]
        | ["result", "structuredContent", PROVENANCE, _, POINTER | SOURCE | RETRIEVED_AT]
        | ["result", "_meta", SERVER_INFO]
        | ["result", "_meta", SERVER_INFO, "name" | "version"] => Place::Standard,
        ["result", "_meta", id]
        | ["result", "_meta", id, "bundle_hash" | "issued_at" | "issuer" | "signature"]
        | ["result", "capabilities", "extensions", id]
        | ["result", "capabilities", "extensions", id, "issuer_key", ..]
            if is_ours(id) =>
        {
            Place::Standard
        }
        ["result", "content", _, "text"] | ["result", "_meta", SERVER_INFO, ..] => Place::Prose,
        [.., "_meta"] => Place::Standard,
        ["error", "data", _, ..] => Place::Extra,
        _ if path.contains(&"_meta") || matches!(document, DeniedCall) => Place::Extra,
        _ => Place::Prose,
    }
}

pub(super) fn provenance_covers(transcript: &Transcript) -> Checked {
    transcript.both_results(|result| provenance::check_coverage(&result["structuredContent"]))
}

pub(super) fn provenance_dated(transcript: &Transcript) -> Checked {
    transcript.both_results(|result| provenance::check_dates(&result["structuredContent"]))
}
