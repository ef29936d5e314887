//! What the denied result leaves out, and what both say of their sources.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use encoding::json::Value;

use super::{
    Checked, Transcript,
    transcript::Document::{DeniedCall, FullCall},
};
use crate::{
    pointer, provenance,
    wire::{CONTEXT, POINTER, PROVENANCE},
};

/// A shorter number turns up in an unrelated place too often.
const LONG_NUMBER: usize = 5;

/// What the full context has and the denied one lacks.
#[derive(Default)]
pub(super) struct Withheld {
    pointers: HashSet<String>,
    /// Their keys, strings and long numbers.
    words: HashSet<String>,
    /// Finds those of several words, which splitting a text would cut apart.
    phrases: Option<AhoCorasick>,
    /// The first place where the denied context has something that the full one does not.
    changed: Option<String>,
}

impl Withheld {
    pub(super) fn of(transcript: &Transcript) -> Checked<Self> {
        let [full, denied] = [FullCall, DeniedCall].map(|call| {
            let context = &transcript.result(call)?["structuredContent"][CONTEXT];
            call.require(
                context.as_object().is_some(),
                "at /response/result/structuredContent: expected a context",
            )
            .map(|()| context)
        });
        let (mut withheld, denied) = (Self::default(), denied?);
        withheld.compare(full?, denied, "");
        // A word that the audience was also given tells it nothing.
        strings(denied, String::new()).iter().for_each(|(_, word)| _ = withheld.words.remove(word));
        let phrases =
            withheld.words.iter().filter(|word| word.len() >= 8 && word.trim().contains(' '));
        withheld.phrases =
            Some(AhoCorasick::new(phrases).map_err(|error| FullCall.failure(error))?);
        Ok(withheld)
    }

    fn compare(&mut self, full: &Value, denied: &Value, at: &str) {
        match (full, denied) {
            (Value::Object(all), Value::Object(some)) => {
                for (key, value) in all.iter() {
                    match some.get(key) {
                        Some(kept) => self.compare(value, kept, &pointer::child(at, key)),
                        None => {
                            self.pointers.insert(pointer::child(at, key));
                            self.words.extend(
                                strings(value, String::new())
                                    .into_iter()
                                    .map(|(_, word)| word)
                                    .chain([key.into()]),
                            );
                        }
                    }
                }
                if let Some((added, _)) = some.iter().find(|(key, _)| all.get(key).is_none()) {
                    self.changed.get_or_insert_with(|| pointer::child(at, added));
                }
            }
            (Value::Array(all), Value::Array(some)) if all.len() == some.len() => {
                all.iter().zip(some).enumerate().for_each(|(index, (item, kept))| {
                    self.compare(item, kept, &pointer::child(at, index))
                });
            }
            _ if full == denied => {}
            _ => _ = self.changed.get_or_insert_with(|| at.into()),
        }
    }

    /// Whether `text` is, or holds, a pointer to something withheld.
    fn is_pointed_at_by(&self, text: &str) -> bool {
        let mut candidates =
            tokens(text).flat_map(|token| [token, token.strip_prefix("/context").unwrap_or(token)]);
        candidates.any(|token| {
            token.starts_with('/')
                && pointer::upwards(token).any(|above| self.pointers.contains(above))
        })
    }

    /// Whether `text` holds a withheld pointer or phrase, which is no coincidence anywhere.
    fn is_named_by(&self, text: &str) -> bool {
        self.is_pointed_at_by(text)
            || self.phrases.as_ref().is_some_and(|phrases| phrases.is_match(text))
    }

    /// The same, or a withheld word or number too long to be a coincidence.
    pub(super) fn is_quoted_by(&self, text: &str) -> bool {
        let is_long =
            |token: &str| token.len() >= if token.parse::<i64>().is_ok() { LONG_NUMBER } else { 8 };
        self.is_named_by(text)
            || tokens(text).any(|token| is_long(token) && self.words.contains(token))
    }
}

/// `text` itself, what it has in quotes, and each of its words.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let words = text
        .split(|c: char| c.is_whitespace() || "\"'`,;:=#()[]{}".contains(c))
        .map(|word| word.trim_end_matches('.'));
    [text].into_iter().chain(text.split('"')).chain(words)
}

/// Every key, string and long number within `value`, with its pointer.
pub(super) fn strings(value: &Value, at: String) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (key, child) in pointer::children(value) {
        let at = pointer::child(&at, &key);
        found.extend(value.as_object().map(|_| (at.clone(), key)));
        found.extend(strings(child, at));
    }
    match value {
        Value::String(text) => found.push((at, text.clone())),
        Value::Number(number) if number.to_string().len() >= LONG_NUMBER => {
            found.push((at, number.to_string()))
        }
        _ => {}
    }
    found
}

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

pub(super) fn no_denied_pointer(transcript: &Transcript) -> Checked {
    let (withheld, mut rest) = (Withheld::of(transcript)?, transcript.result(DeniedCall)?.clone());
    // The context is judged by `denied-absent`, and its text by `text-matches`.
    for judged_elsewhere in ["/content", &format!("/structuredContent/{CONTEXT}")] {
        rest.pointer_mut(judged_elsewhere).map(std::mem::take);
    }
    let attestation = pointer::child("/_meta", &transcript.extension_id);
    // A withheld word may by chance be one of the profile's own, so in those places it does not count.
    let is_standard = |at: &str| match at.split('/').collect::<Vec<_>>()[1..] {
        ["resultType" | "content" | "structuredContent" | "isError" | "_meta"]
        | ["structuredContent", CONTEXT | PROVENANCE] => true,
        ["structuredContent", PROVENANCE, _, POINTER | "source" | "retrieved_at"]
        | ["_meta", "io.modelcontextprotocol~1serverInfo", ..] => true,
        _ => at.strip_prefix(&attestation).is_some_and(|member| {
            ["", "/bundle_hash", "/issued_at", "/issuer", "/signature"].contains(&member)
        }),
    };
    let names = |(at, text): &(String, String)| {
        withheld.is_named_by(text)
            || (!is_standard(at) && tokens(text).any(|token| withheld.words.contains(token)))
    };
    strings(&rest, String::new()).into_iter().find(names).map_or(Ok(()), |(at, _)| {
        Err(DeniedCall
            .failure(format_args!("at /response/result{at}: this names something withheld")))
    })
}

pub(super) fn provenance_covers(transcript: &Transcript) -> Checked {
    transcript.both_results(|result| provenance::check_coverage(&result["structuredContent"]))
}

pub(super) fn provenance_dated(transcript: &Transcript) -> Checked {
    transcript.both_results(|result| provenance::check_dates(&result["structuredContent"]))
}
