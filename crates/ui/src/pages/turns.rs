//! The store's turns, drawn as the evidence page draws them.

use askama::Template;
use ctxseal_store::{
    At, MessageKind, Piece, Store, Turn, TurnKind, Uuid, astp_context::TimeSource,
};
use ctxseal_verifier::page::{self, Body};

use super::words::{Name, number};
use crate::{failure::Result, form::Form};

/// How many turns a page shows.
pub(super) const PIECE: usize = 50;
/// How much long content a page takes. What is beyond that is a link to a download.
const PAGE_BYTES: u64 = 8 << 20;
/// Content up to this length is always shown.
const SHORT_BYTES: u64 = 64 << 10;

pub(super) struct Drawn {
    pub id: Uuid,
    pub number: usize,
    /// Its heading.
    pub label: String,
    /// Its opening words, or why there are none.
    pub excerpt: String,
    pub html: String,
}

#[derive(Template)]
#[template(path = "long-turn.html")]
struct LongTurn<'a> {
    id: Uuid,
    anchor: &'a str,
    label: &'a str,
    length: u64,
}

/// Draws the turns of one page.
pub(super) struct Renderer<'a> {
    store: &'a Store,
    bytes_left: u64,
}

impl<'a> Renderer<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store, bytes_left: PAGE_BYTES }
    }

    /// With `parts`, only those of a reply are shown. A `number` of 0 is not.
    pub(super) fn draw(
        &mut self,
        turn: &Turn,
        number: usize,
        parts: Option<&[u64]>,
    ) -> Result<Drawn> {
        let id = turn.id;
        let anchor = format!("turn-{id}");
        let label = label(turn);
        let length = self.store.content_length(id)?;
        if length > self.bytes_left.max(SHORT_BYTES) {
            let html = LongTurn { id, anchor: &anchor, label: &label, length }.render()?;
            return Ok(Drawn { id, number, label, excerpt: "A long text or a file".into(), html });
        }
        self.bytes_left = self.bytes_left.saturating_sub(length);
        let content = self.store.content(id)?;
        let mut shown = as_shown(turn, number, content.as_deref());
        shown.parts = parts;
        let excerpt = match shown.body {
            Body::Shown(_) if parts.is_some() => "A part of it".into(),
            Body::Shown(_) => shown.excerpt().unwrap_or("An image or a file".into()),
            Body::Erased(_) => "Erased".into(),
            _ => "Not captured".into(),
        };
        Ok(Drawn { id, number, label, excerpt, html: shown.html(&anchor) })
    }

    pub(super) fn draw_piece(&mut self, piece: &Piece) -> Result<Vec<Drawn>> {
        (piece.before + 1..)
            .zip(&piece.turns)
            .map(|(number, turn)| self.draw(turn, number, None))
            .collect()
    }
}

/// The piece of a conversation that a query asks for.
pub(super) fn position(query: &Form) -> Result<At> {
    let named = query.id("from")?.map(At::From).or(query.id("after")?.map(At::After));
    let unnamed = if query.has("end") { At::End } else { At::Start };
    Ok(named.or(query.id("before")?.map(At::Before)).unwrap_or(unnamed))
}

/// The names and queries of the pieces around this one.
pub(super) fn neighbours(piece: &Piece) -> Vec<(&'static str, String)> {
    let mut links = Vec::new();
    if let Some(first) = piece.turns.first().filter(|_| piece.before > 0) {
        links.push(("First", "start=1".into()));
        links.push(("Earlier", format!("before={}", first.id)));
    }
    if let Some(last) = piece.turns.last().filter(|_| piece.has_more) {
        links.push(("Later", format!("after={}", last.id)));
        links.push(("Last", "end=1".into()));
    }
    links
}

pub(super) fn label(turn: &Turn) -> String {
    as_shown(turn, 0, None).label()
}

fn as_shown<'a>(turn: &'a Turn, number: usize, content: Option<&'a [u8]>) -> page::Turn<'a> {
    let body = match (content, &turn.erasure) {
        (_, Some(note)) => Body::Erased(Some(page::Erasure {
            at: note.erased_at,
            by: note.erased_by.clone(),
            authority: note.erasure_authority.clone(),
            request: note.erasure_request_id.clone(),
        })),
        (Some(bytes), None) => Body::Shown(bytes),
        (None, None) if turn.kind == TurnKind::Gap => Body::Gap,
        (None, None) => Body::NotKept,
    };
    if let Some(entry) = &turn.entry {
        return page::Turn::of_entry(number, entry, body);
    }
    let kind = match turn.message_kind {
        Some(MessageKind::Signal) => page::TurnKind::Signal,
        Some(MessageKind::Ephemeral) => page::TurnKind::Note,
        _ => page::TurnKind::Reply,
    };
    let mut shown = page::Turn::new(number, kind, &turn.agent, body);
    shown.time = turn.at;
    shown.time_source =
        Some(if turn.time_is_recorded { TimeSource::Recorded } else { TimeSource::Given });
    shown.call = turn.call.as_ref();
    shown
}
