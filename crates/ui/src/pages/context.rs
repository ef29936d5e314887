//! What a model had before one reply, and how that differs from its previous call.

use askama::Template;
use axum::response::Response;
use ctxseal_store::{Access, Change, Context, ContextTurn, Kind, Turn, Uuid, astp_context::Place};

use super::{
    turns::{Drawn, PIECE, Renderer},
    words::{Name, count, number, reference},
};
use crate::{
    failure::Result,
    visit::{Visit, page},
};

#[derive(Template)]
#[template(path = "context.html")]
struct ContextPage<'a> {
    visit: &'a Visit<'a>,
    reply: &'a Turn,
    drawn_reply: Drawn,
    context: &'a Context,
    is_sealed: bool,
    /// The same agent's replies before and after this one.
    neighbours: [Option<Uuid>; 2],
    /// The page's part of the turns that left, and then of those that it had.
    left: Vec<Drawn>,
    given: Vec<(&'a ContextTurn, Drawn)>,
}

impl ContextPage<'_> {
    fn how_many(&self, change: Change) -> usize {
        self.context.turns.iter().filter(|turn| turn.change == change).count()
    }

    /// Whether the agent has an earlier reply in this episode. One before a seal is not looked at.
    fn is_compared(&self) -> bool {
        !self.context.left.is_empty() || self.how_many(Change::Kept) > 0
    }

    /// How many turns cannot be read here, so that nobody can say what was not among them.
    fn unknown(&self) -> usize {
        let is_unknown = |&&ContextTurn { ref turn, role, held_by_provider, .. }: &&ContextTurn| {
            !Place { turn_id: turn.id, role, parts: None, held_by_provider }
                .shows_absence(turn.held)
        };
        self.context.turns.iter().filter(is_unknown).count()
    }

    /// The names of the other pages, and how many rows each skips.
    fn pages(&self) -> Vec<(&'static str, usize)> {
        let skipped = self.visit.form.skipped();
        let last =
            (self.context.left.len() + self.context.turns.len()).saturating_sub(1) / PIECE * PIECE;
        let mut pages = Vec::new();
        if skipped > 0 {
            pages.extend([("First", 0), ("Earlier", skipped.saturating_sub(PIECE))]);
        }
        if skipped < last {
            pages.extend([("Later", skipped + PIECE), ("Last", last)]);
        }
        pages
    }
}

pub(crate) fn show(visit: &Visit) -> Result<Response> {
    let (mut store, id) = visit.find(Kind::Message)?;
    let reply = &store.turn(id)?;
    let context = &store.context(id)?;
    let is_sealed = store.episode(reply.episode_id)?.seal.is_some();
    let neighbours = store.replies_beside(id)?;

    let mut renderer = Renderer::new(&store);
    let drawn_reply = renderer.draw(reply, 0, None)?;
    let skipped = visit.form.skipped();
    let mut left = Vec::new();
    for turn in context.left.iter().skip(skipped).take(PIECE) {
        left.push(renderer.draw(turn, 0, None)?);
    }
    let mut given = Vec::new();
    let numbered = (1..).zip(&context.turns).skip(skipped.saturating_sub(context.left.len()));
    for (number, turn) in numbered.take(PIECE - left.len()) {
        given
            .push((turn, Drawn { number, ..renderer.draw(&turn.turn, 0, turn.parts.as_deref())? }));
    }
    store.note_access(&visit.user.name, Access::Opened, &[reply.episode_id])?;
    page(&ContextPage { visit, reply, drawn_reply, context, is_sealed, neighbours, left, given })
}
