//! One conversation, a piece at a time.

use askama::Template;
use axum::response::Response;
use ctxseal_store::{Access, Error, Kind, Notes, Overview, Piece, Uuid};

use super::{
    turns::{Drawn, PIECE, Renderer, neighbours, position},
    words::{Name, count, minute, number, reference},
};
use crate::{
    failure::Result,
    visit::{Visit, download, page},
};

#[derive(Template)]
#[template(path = "conversation.html")]
struct ConversationPage<'a> {
    visit: &'a Visit<'a>,
    overview: Overview,
    turns: Vec<Drawn>,
    notes: Notes,
    /// Its episodes, if it went on after a seal.
    episodes: Vec<Uuid>,
    piece: Piece,
}

impl ConversationPage<'_> {
    /// The query for the turns that are yet to come, if this is the end of an open conversation.
    fn live_query(&self) -> Option<String> {
        if self.piece.has_more || !self.overview.episode.status.admits_content() {
            return None;
        }
        let last = self.turns.last().map(|turn| turn.id.to_string());
        Some(format!("after={}", last.as_deref().unwrap_or(self.visit.form.get("after"))))
    }
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let (mut store, episode_id) = visit.find(Kind::Episode)?;
    // Read first, so that a turn which comes just before the seal is not missed.
    let overview = store.overview(episode_id)?;
    let piece = store.piece(episode_id, position(&visit.form)?, PIECE)?;
    let turns = Renderer::new(&store).draw_piece(&piece)?;
    let episodes = store.parts_of_conversation(episode_id)?;
    // Most looks for new turns find none.
    let mut notes = Notes::default();
    if !turns.is_empty() {
        notes = store.notes(episode_id)?;
        store.note_access(&visit.user.name, Access::Opened, &[episode_id])?;
    }
    page(&ConversationPage { visit, overview, turns, notes, episodes, piece })
}

/// One turn's bytes.
pub(crate) fn file(visit: &Visit) -> Result<Response> {
    let (mut store, id) = visit.find(Kind::Turn)?;
    let content = store.content(id)?.ok_or(Error::NoContent(id, "was erased, or never kept"))?;
    let episode_id = store.turn(id)?.episode_id;
    store.note_access(&visit.user.name, Access::Exported, &[episode_id])?;
    download(&format!("turn-{id}.bin"), content)
}
