//! What the denied context lacks, and finding it in other text.

use std::collections::HashSet;

use aho_corasick::AhoCorasick;
use encoding::json::Value;

use super::{
    Checked, Transcript,
    transcript::Document::{DeniedCall, FullCall},
};
use crate::{pointer, wire::CONTEXT};

/// A shorter number or word turns up in prose by chance.
const LONG_NUMBER: usize = 5;
const LONG_WORD: usize = 8;

/// What a place in a response is for. That decides how short a match there is no coincidence.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// A name or value that MCP or the profile calls for, such as a time or a version.
    Standard,
    /// Text for a reader, or a schema.
    Prose,
    /// Data that the server chose to add.
    Extra,
}

/// What the full context has and the denied one lacks.
#[derive(Default)]
pub(super) struct Withheld {
    pub pointers: HashSet<String>,
    keys: HashSet<String>,
    /// Their strings and numbers.
    values: HashSet<String>,
    /// Finds those that splitting a text into words could cut apart.
    compounds: Option<AhoCorasick>,
    /// The first place where the denied context has something that the full one does not.
    pub changed: Option<String>,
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
        // A word that the audience was also given tells it nothing, and 0 and 1 are everywhere.
        let given = words(denied, String::new()).into_iter().map(|(_, word)| word);
        for word in given.chain(["", "0", "1"].map(String::from)) {
            withheld.keys.remove(&word);
            withheld.values.remove(&word);
        }
        let all = withheld.values.iter().chain(&withheld.keys);
        let compounds =
            all.filter(|word| word.len() >= LONG_WORD && !word.chars().all(char::is_alphanumeric));
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(compounds);
        withheld.compounds = Some(finder.map_err(|error| FullCall.failure(error))?);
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
                            self.keys.insert(key.into());
                            self.note(value);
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

    fn note(&mut self, value: &Value) {
        self.values.extend(scalar(value));
        for (key, child) in pointer::children(value) {
            self.keys.extend(value.as_object().map(|_| key));
            self.note(child);
        }
    }

    /// The pointer to the first thing in `response` that gives something withheld away.
    pub(super) fn leak_in(
        &self,
        response: &Value,
        place: impl Fn(&[&str]) -> Place,
    ) -> Option<String> {
        let leaks = |(at, text): &(String, String)| {
            self.is_in(text, place(&at.split('/').skip(1).collect::<Vec<_>>()))
        };
        words(response, String::new())
            .into_iter()
            .find(leaks)
            .map(|(at, _)| format!("/response{at}"))
    }

    fn is_in(&self, text: &str, place: Place) -> bool {
        let found = self.compounds.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        let mut compounds = found.map(|found| &text[found.range()]);
        let is_long = |token: &str| {
            token.len() >= if token.parse::<i64>().is_ok() { LONG_NUMBER } else { LONG_WORD }
        };
        let is_word = |token| self.values.contains(token) || self.keys.contains(token);
        self.is_pointed_at_by(text)
            || match place {
                Place::Standard => compounds.any(|compound| compound.trim().contains([' ', '@'])),
                // A key that is a plain word, such as `description`, is in every schema.
                Place::Prose => {
                    compounds.next().is_some()
                        || tokens(text).any(|token| is_long(token) && self.values.contains(token))
                }
                Place::Extra => compounds.next().is_some() || tokens(text).any(is_word),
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
}

/// `text` itself, what it has in quotes, and each of its words.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let words = text
        .split(|c: char| c.is_whitespace() || "\"'`,;:=#%$!?()[]{}<>".contains(c))
        .map(|word| word.trim_end_matches('.'));
    [text].into_iter().chain(text.split('"')).chain(words)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Every key, string and number within `value`, with its pointer.
pub(super) fn words(value: &Value, at: String) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (key, child) in pointer::children(value) {
        let at = pointer::child(&at, &key);
        found.extend(value.as_object().map(|_| (at.clone(), key)));
        found.extend(words(child, at));
    }
    found.extend(scalar(value).map(|text| (at, text)));
    found
}
