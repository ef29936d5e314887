//! Reading a stretch of an array of objects as several runs at once.
//!
//! Where a run starts is a guess, as finding out would take a pass over the text. A guess is known to
//! be right once the run before it has ended exactly there, and any other run is thrown away.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::{Error, deserialize::read, token::Tokens, window::line_breaks};

/// The most runs that a stretch is cut into.
pub(super) const MAX_RUNS: usize = 16;

/// Items that follow each other, each with its comma.
pub(super) struct Run<U> {
    start: usize,
    pub end: usize,
    pub items: usize,
    /// How many values were built inside them.
    pub values: usize,
    pub lines: usize,
    pub unknown: BTreeSet<String>,
    /// What the caller made of the items.
    pub digest: U,
}

/// Reads an object and its comma. `None` unless another object follows, so that what is left of an
/// array without this item is JSON exactly if the array was.
pub(super) fn followed_item<T: DeserializeOwned>(
    tokens: &mut Tokens,
    unknown: &mut BTreeSet<String>,
) -> Result<Option<T>, Error> {
    if tokens.peek() != Some(b'{') {
        return Ok(None);
    }
    let item = read(tokens, unknown)?;
    Ok((tokens.has_item(1, b']')? && tokens.peek() == Some(b'{')).then_some(item))
}

/// Reads items from the byte `at` of `text`, `depth` brackets deep, in up to `count` runs.
///
/// It stops before the first item that is cut off, faulty or the last, and may stop sooner.
pub(super) fn runs<T: DeserializeOwned, U: Send>(
    text: &str,
    at: usize,
    depth: usize,
    count: usize,
    digest: impl Fn(Vec<T>) -> U + Sync,
) -> Vec<Run<U>> {
    let mut bounds = vec![at];
    let share = (text.len() - at) / count.max(1);
    bounds.extend((1..count).filter_map(|run| likely_start(text, at + share * run)));
    bounds.push(text.len());
    bounds.dedup();

    let run = |bounds: &[usize]| {
        let (start, mut end, mut values) = (bounds[0], bounds[0], 0);
        let mut tokens = Tokens::resume(text, start, depth);
        let (mut items, mut unknown) = (Vec::new(), BTreeSet::new());
        while end < bounds[1]
            && let Ok(Some(item)) = followed_item(&mut tokens, &mut unknown)
        {
            items.push(item);
            (end, values) = (tokens.at(), tokens.values());
        }
        let lines = line_breaks(&text[start..end]);
        Run { start, end, items: items.len(), values, lines, unknown, digest: digest(items) }
    };
    let mut runs: Vec<_> = match bounds.len() {
        #[cfg(feature = "rayon")]
        3.. => {
            use rayon::prelude::*;
            bounds.par_windows(2).map(run).collect()
        }
        _ => bounds.windows(2).map(run).collect(),
    };
    let joined = runs.windows(2).take_while(|pair| pair[0].end == pair[1].start).count();
    runs.truncate(joined + 1);
    runs
}

/// The first `{` after `from` that follows `},`. It could as well be in a string or a deeper array.
fn likely_start(text: &str, from: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'{', &bytes[from..]).map(|offset| from + offset).find(|&brace| {
        let before = bytes[..brace].trim_ascii_end().strip_suffix(b",");
        before.is_some_and(|before| before.trim_ascii_end().ends_with(b"}"))
    })
}
