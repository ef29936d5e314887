//! Searching many short contents at once. Decompressing them takes longer than reading them.

use std::{panic, thread};

use ctxseal_db::Compressed;

use super::{
    Query,
    matcher::{Matcher, Outcome},
};
use crate::Result;

const MOST_THREADS: usize = 4;

/// What searching each of these contents shows, in order.
pub(super) fn search_all(query: &Query, mut contents: Vec<Compressed>) -> Result<Vec<Outcome>> {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let share = contents.len().div_ceil(threads);
    thread::scope(|scope| {
        let mut searches = Vec::new();
        while !contents.is_empty() {
            let part = Vec::from_iter(contents.drain(..share.min(contents.len())));
            searches.push(scope.spawn(|| {
                let mut matcher = Matcher::new(query);
                part.into_iter()
                    .map(|content| matcher.chunks(content.into_chunks()))
                    .collect::<Result<Vec<_>>>()
            }));
        }
        let mut outcomes = Vec::new();
        for search in searches {
            outcomes.extend(search.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
        }
        Ok(outcomes)
    })
}
