//! A search in steps, between which nothing is held open.

use std::time::{Duration, Instant};

use astp_context::Uuid;

use super::latest::newest_first;
use crate::{Query, Result, Selector, Store, Unsearched, search::search};

/// How many episodes are chosen at a time.
const BATCH: usize = 200;

/// How far a search has got. It holds no content.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SearchProgress {
    /// The episodes with a match so far, newest first. [`Store::search`] gives an episode's matches.
    pub found: Vec<Uuid>,
    /// How many calls hold the text and, at the start, still waited for their other parts.
    pub waiting: usize,
    /// How many episodes were searched.
    pub searched: usize,
    /// How many there were to search at the start, at most.
    pub total: usize,
    /// What could not be searched in them.
    pub unsearched: Unsearched,
    /// Whether all were searched.
    pub is_done: bool,
    selector: Selector,
    last: Option<Uuid>,
}

impl Store {
    /// A search of the chosen episodes that has looked only at the waiting calls.
    pub fn begin_search(&self, query: &Query, selector: &Selector) -> Result<SearchProgress> {
        Ok(SearchProgress {
            found: Vec::new(),
            waiting: self.read(|db| search(db, query, [], Some(selector)))?.waiting.len(),
            searched: 0,
            total: self.read(|db| selector.candidates(db))?.len(),
            unsearched: Unsearched::default(),
            is_done: false,
            selector: selector.clone(),
            last: None,
        })
    }

    /// Searches on, newest first, until it is done or an episode ends after `time` has passed.
    pub fn continue_search(
        &self,
        query: &Query,
        progress: &mut SearchProgress,
        time: Duration,
    ) -> Result<()> {
        let began = Instant::now();
        while !progress.is_done {
            let batch =
                self.read(|db| newest_first(db, &progress.selector, progress.last, BATCH))?;
            for row in &batch {
                let matches = self.read(|db| search(db, query, [Ok(row.clone())], None))?;
                let turns = matches.entries.len() + matches.messages.len();
                if turns + matches.sources.len() + matches.titles.len() + matches.labels.len() > 0 {
                    progress.found.push(row.episode_id);
                }
                progress.unsearched.not_text += matches.unsearched.not_text;
                progress.unsearched.not_kept += matches.unsearched.not_kept;
                progress.searched += 1;
                progress.last = Some(row.episode_id);
                if began.elapsed() >= time {
                    return Ok(());
                }
            }
            progress.is_done = batch.len() < BATCH;
        }
        Ok(())
    }
}
