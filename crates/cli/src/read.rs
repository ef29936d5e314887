//! `read`: an episode as a conversation.

use std::{
    collections::HashMap,
    io::{BufWriter, Write},
};

use astp_context::{Changes, Uuid};
use ctxseal_store::{Kind, Notes, Store, Turn};
use encoding::{Escaped, Visible};
use serde_json::json;

use crate::{
    app::App,
    error::Result,
    output::{self, Stdout},
    turns,
};

/// The most turns that one note names. `context` lists them all.
const NAMED: usize = 5;

/// Print a conversation in order, with its gaps and erasures
///
/// Each turn is printed once. A note above a reply says what had left its context, or come back.
/// Control characters and invisible ones are shown as escapes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal read 3f2a")]
pub(crate) struct Read {
    /// The episode
    episode: String,
}

impl Read {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let all = store.conversation(episode_id)?;
        let notes = store.notes(episode_id)?;
        if app.json {
            let turns = all.iter().map(|turn| as_json(&store, turn, &notes));
            return output::json_list("turns", turns);
        }

        let by_id = HashMap::from_iter(all.iter().map(|turn| (turn.id, turn)));
        let mut out = BufWriter::new(Stdout);
        for (index, turn) in all.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            if let Some(changes) = notes.changes.get(&turn.id) {
                for note in describe(changes, turn, &by_id) {
                    writeln!(out, "! {}", Visible(&note))?;
                }
            }
            turns::print(&mut out, &turns::heading(turn), turn, content(&store, turn)?)?;
            for call in notes.calls_without_reply_after(turn.id) {
                let model = Escaped(call.model.as_deref().unwrap_or("the model"));
                let agent = Escaped(&call.agent);
                let note = format!("{agent} called {model}, and {}", call.outcome.in_words());
                writeln!(out, "\n! {}", Visible(&note))?;
            }
        }
        if notes.changes.is_empty() && all.iter().any(|turn| turn.sequence_index.is_some()) {
            writeln!(out, "\nThis is a transcript: what each reply had before it is unknown.")?;
        }
        Ok(out.flush()?)
    }
}

fn content(store: &Store, turn: &Turn) -> Result<Option<Vec<u8>>> {
    Ok(if turn.held { store.content(turn.id)? } else { None })
}

fn as_json(store: &Store, turn: &Turn, notes: &Notes) -> Result<serde_json::Value> {
    let mut json = turns::as_json(turn, content(store, turn)?);
    if let Some(changes) = notes.changes.get(&turn.id) {
        json["left"] = json!(changes.left);
        json["came_back"] = json!(changes.came_back);
        json["previous_model"] = json!(changes.previous_model);
    }
    let calls = notes.calls_without_reply_after(turn.id);
    if !calls.is_empty() {
        json["calls_without_reply"] = json!(calls);
    }
    Ok(json)
}

/// The notes above a reply.
fn describe(changes: &Changes, reply: &Turn, by_id: &HashMap<Uuid, &Turn>) -> Vec<String> {
    let mut notes = Vec::new();
    for (what, ids) in [("left the context", &changes.left), ("came back", &changes.came_back)] {
        for turn in ids.iter().take(NAMED).filter_map(|id| by_id.get(id)) {
            notes.push(format!("{what}: {}", turns::name(turn)));
        }
        if ids.len() > NAMED {
            notes.push(format!("{what}: {} more", ids.len() - NAMED));
        }
    }
    let model = reply.call.as_ref().and_then(|call| call.model.as_ref());
    if let (Some(previous), Some(model)) = (&changes.previous_model, model) {
        notes.push(format!("the model changed from {} to {}", Escaped(previous), Escaped(model)));
    }
    notes
}
