//! Choosing what to withhold, and downloading the evidence.

use askama::Template;
use axum::response::Response;
use ctxseal_store::{Access, Overview, Piece, Posture, Reveal, Selector, Store, Uuid};
use ctxseal_verifier::Evidence;

use super::{
    turns::{Drawn, PIECE, Renderer, neighbours, position},
    words::{Name, count, minute, number, reference},
};
use crate::{
    failure::{Failure, Result},
    form::Form,
    sessions::{Task, lock},
    visit::{Visit, download, now, page, redirect},
};

const MAX_CONVERSATIONS: usize = 1000;
const FILE: &str = "evidence.html";

#[derive(Template)]
#[template(path = "hand-over.html")]
struct HandOverPage<'a> {
    visit: &'a Visit<'a>,
    task: &'a Task,
    overviews: Vec<Overview>,
    /// The one whose turns are shown.
    current: Uuid,
    turns: Vec<Drawn>,
    piece: Piece,
}

impl HandOverPage<'_> {
    fn open_count(&self) -> usize {
        self.overviews.iter().filter(|overview| overview.episode.status.admits_content()).count()
    }

    /// How many withheld turns are on other pages than this.
    fn withheld_elsewhere(&self) -> usize {
        let here = self.turns.iter().filter(|turn| self.task.withheld.contains(&turn.id));
        self.task.withheld.len() - here.count()
    }
}

/// The conversations are fixed here, so that one which nobody has looked at cannot join them later.
pub(crate) fn begin(visit: &Visit) -> Result<Response> {
    let store = visit.store()?;
    let selector = visit.form.selector(&store)?;
    if selector.is_empty() {
        return Err(Failure::bad_request("tick at least one conversation"));
    }
    let mut episodes = Vec::new();
    for summary in store.select(&selector).take(MAX_CONVERSATIONS + 1) {
        episodes.push(summary?.episode_id);
    }
    match episodes.len() {
        0 => Err(Failure::bad_request("no conversation matches")),
        1..=MAX_CONVERSATIONS => visit.begin(Task { episodes, ..Task::default() }),
        _ => Err(Failure::bad_request(
            "one file takes up to 1,000 conversations; filter them by date",
        )),
    }
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let shared = visit.task()?;
    let task = lock(&shared);
    let mut store = visit.store()?;
    let asked = visit.form.id("episode")?.filter(|id| task.episodes.contains(id));
    let current = asked.or(task.episodes.first().copied());
    let current = current.ok_or_else(|| Failure::bad_request("no conversation was chosen"))?;
    let overviews = store.overviews(&task.episodes)?;
    let piece = store.piece(current, position(&visit.form)?, PIECE)?;
    let turns = Renderer::new(&store).draw_piece(&piece)?;
    store.note_access(&visit.user.name, Access::Opened, &[current])?;
    page(&HandOverPage { visit, task: &task, overviews, current, turns, piece })
}

/// Every button of the page keeps the ticks first. It then goes to another piece, or downloads.
pub(crate) fn save(visit: &Visit) -> Result<Response> {
    let shared = visit.task()?;
    let mut task = lock(&shared);
    keep_ticks(&mut task, &visit.form)?;
    if visit.form.has("go") {
        let query = visit.form.get("go").replace(|letter: char| !letter.is_ascii_graphic(), "");
        return redirect(&format!("/hand-over/{}?{query}", visit.id));
    }
    let mut store = visit.store()?;
    let mut selector = task.form.selector(&store)?;
    selector.episodes = task.episodes.clone();
    selector.open = false;
    let mut reveal = Reveal::default();
    reveal.withhold.extend(&task.withheld);
    evidence(visit, &mut store, &selector, &reveal)
}

pub(crate) fn seal(visit: &Visit) -> Result<Response> {
    let path = format!("/hand-over/{}", visit.form.get("task"));
    let shared = visit.task_at(&path)?;
    let mut task = lock(&shared);
    keep_ticks(&mut task, &visit.form)?;
    let mut selector = Selector::default();
    selector.episodes = task.episodes.clone();
    visit.store()?.seal_chosen(&selector, Posture::DeclaredOnly)?;
    redirect(&path)
}

/// Evidence that shows the ticked turns of a search, and no other.
pub(crate) fn excerpt(visit: &Visit) -> Result<Response> {
    let mut reveal = Reveal::default();
    reveal.only.extend(visit.form.ids("turn")?);
    if reveal.only.is_empty() {
        return Err(Failure::bad_request("tick at least one turn"));
    }
    evidence(visit, &mut visit.store()?, &Selector::default(), &reveal)
}

fn keep_ticks(task: &mut Task, form: &Form) -> Result<()> {
    let ticked = form.ids("withhold")?;
    for id in form.ids("shown")? {
        task.withheld.remove(&id);
    }
    task.withheld.extend(ticked);
    task.title = form.get("title").into();
    Ok(())
}

fn evidence(
    visit: &Visit,
    store: &mut Store,
    selector: &Selector,
    reveal: &Reveal,
) -> Result<Response> {
    let handover = store.handover(selector, reveal)?;
    let ids = handover.episodes.iter().filter_map(|episode| episode.record.episode_id.parse().ok());
    store.note_access(&visit.user.name, Access::Exported, &Vec::from_iter(ids))?;
    let mut evidence = Evidence::new(handover.episodes, now()?, FILE);
    evidence.title = visit.form.has("title").then(|| visit.form.get("title").into());
    evidence.labels = handover.labels;
    evidence.continues = handover.continues;
    evidence.policy = handover.policy;
    download(FILE, evidence.page())
}
