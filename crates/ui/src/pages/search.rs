//! Searching, a second at a time. Each request takes one step, so a search that is left costs nothing more.

use std::{collections::BTreeMap, time::Duration};

use askama::Template;
use axum::{
    http::header,
    response::{IntoResponse, Response},
};
use ctxseal_store::{Access, Overview, Query, SearchProgress, Selector, Store, Uuid};

use super::{
    turns::label,
    words::{Marked, Name, count, minute, number, reference},
};
use crate::{
    failure::Result,
    form::Form,
    sessions::lock,
    visit::{Visit, page},
};

const STEP: Duration = Duration::from_secs(1);
/// How many conversations a page of results has.
const ROWS: usize = 20;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    visit: &'a Visit<'a>,
    form: &'a Form,
    progress: Option<&'a SearchProgress>,
    is_running: bool,
    results: Vec<ConversationMatches>,
}

struct ConversationMatches {
    overview: Overview,
    turns: Vec<TurnMatches>,
    /// The keys of the labels that match.
    labels: Vec<String>,
}

struct TurnMatches {
    id: Uuid,
    label: String,
    lines: Vec<String>,
}

impl SearchPage<'_> {
    /// What comes before the search text, that text, and what follows. Another spelling of it is not picked out.
    fn split<'a>(&self, line: &'a str) -> (&'a str, &'a str, &'a str) {
        let query = self.form.get("text").to_ascii_lowercase();
        let Some(start) = line.to_ascii_lowercase().find(&query) else { return (line, "", "") };
        let (before, rest) = line.split_at(start);
        (before, &rest[..query.len()], &rest[query.len()..])
    }

    /// How many results come before the next page, if there is one.
    fn next_skip(&self) -> Option<usize> {
        Some(self.visit.form.skipped().saturating_add(ROWS))
            .filter(|&skip| self.progress.is_some_and(|progress| skip < progress.found.len()))
    }
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let form = &visit.task_form()?;
    let empty = SearchPage { visit, form, progress: None, is_running: false, results: Vec::new() };
    if !form.has("text") {
        return page(&empty);
    }
    let query =
        Query::new(form.get("text")).ignore_case(!form.has("case")).whole_word(form.has("word"));
    let mut store = visit.store()?;
    let shared = visit.task()?;
    let mut task = lock(&shared);
    let progress = match &mut task.search {
        Some(progress) => progress,
        none => none.insert(store.begin_search(&query, &form.selector(&store)?)?),
    };
    // Only the links to results have `skip`, and they stop the search.
    if !visit.form.has("skip") {
        store.continue_search(&query, progress, STEP)?;
        if !progress.is_done {
            let shown = page(&SearchPage { progress: Some(progress), is_running: true, ..empty })?;
            return Ok(([(header::REFRESH, "0")], shown).into_response());
        }
    }
    let episodes =
        Vec::from_iter(progress.found.iter().copied().skip(visit.form.skipped()).take(ROWS));
    let mut results = Vec::new();
    for &episode_id in &episodes {
        results.extend(matches_in(&store, &query, episode_id)?);
    }
    store.note_access(&visit.user.name, Access::Searched, &episodes)?;
    page(&SearchPage { progress: Some(progress), results, ..empty })
}

/// The lines are found again for each page, so none is shown once it is erased.
fn matches_in(
    store: &Store,
    query: &Query,
    episode_id: Uuid,
) -> Result<Option<ConversationMatches>> {
    let mut selector = Selector::default();
    selector.episodes.push(episode_id);
    let matches = store.search(&query.clone().lines(true), &selector)?;
    let mut lines = BTreeMap::<Uuid, Vec<String>>::new();
    for found in matches.entries.into_iter().chain(matches.sources).chain(matches.titles) {
        lines.entry(found.place.entry_id).or_default().extend(found.lines);
    }
    for found in matches.messages {
        lines.insert(found.place.message_id, found.lines);
    }
    let mut turns = Vec::new();
    for turn in store.conversation(episode_id)? {
        if let Some(lines) = lines.remove(&turn.id) {
            turns.push(TurnMatches { id: turn.id, label: label(&turn), lines });
        }
    }
    let labels = Vec::from_iter(matches.labels.into_iter().map(|found| found.place.key));
    if turns.is_empty() && labels.is_empty() {
        return Ok(None);
    }
    Ok(Some(ConversationMatches { overview: store.overview(episode_id)?, turns, labels }))
}
