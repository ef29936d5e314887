//! `read`: an episode as a conversation.

use std::io::{BufWriter, Write};

use anyhow::Result;
use astp_context::EntryType;
use ctxseal_store::{Kind, MessageKind, Store, Turn, TurnKind};
use encoding::{Escaped, Visible};
use serde_json::json;

use crate::{
    app::App,
    output::{self, Stdout, count},
};

/// Print a conversation in order, with its gaps and erasures
///
/// Control characters and invisible ones are shown as escapes. Text is set off by a bar, so that it cannot
/// pass for another turn.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal read 3f2a")]
pub(crate) struct Read {
    /// The episode
    episode: String,
}

impl Read {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, episode_id) = app.find(Kind::Episode, &self.episode)?;
        let turns = store.conversation(episode_id)?;
        if app.json {
            return output::json_list("turns", turns.iter().map(|turn| as_json(&store, turn)));
        }
        let mut out = BufWriter::new(Stdout);
        for (index, turn) in turns.iter().enumerate() {
            writeln!(out, "{}{}", if index == 0 { "" } else { "\n" }, Visible(&heading(turn)))?;
            match text(&store, turn)? {
                Ok(text) => Visible(&text)
                    .to_string()
                    .lines()
                    .try_for_each(|line| writeln!(out, "  | {line}"))?,
                Err(why_not) => writeln!(out, "  ({})", Escaped(why_not))?,
            }
        }
        Ok(out.flush()?)
    }
}

fn as_json(store: &Store, turn: &Turn) -> Result<serde_json::Value> {
    let Turn { id, kind, agent, title, at, time_is_recorded, erasure, .. } = turn;
    let mut json = json!({
        "id": id, "kind": kind, "agent": agent, "title": title, "text": text(store, turn)?.ok(),
        "time": at, "time_is_recorded": time_is_recorded, "erasure": erasure,
    });
    match &turn.entry {
        Some(entry) => {
            json["entry_type"] = json!(entry.entry_type);
            json["source_ref"] = json!(entry.side.source_ref);
        }
        None => json["message_kind"] = json!(turn.message_kind),
    }
    Ok(json)
}

/// Who, what kind, the title, when, and enough of the id to name the turn by.
fn heading(turn: &Turn) -> String {
    let agent = Escaped(&turn.agent);
    let what = match (&turn.entry, turn.message_kind) {
        (Some(entry), _) => {
            let given = match entry.entry_type {
                EntryType::Attachment => "an attachment",
                EntryType::Retrieval => "a retrieval",
                EntryType::ToolOutput => "a tool's output",
                _ => "outside input",
            };
            let name = turn.title.as_deref().or(entry.side.source_ref.as_deref());
            format!(
                "{agent} was given {given}{}",
                name.map_or(String::new(), |own| format!(": {}", Escaped(own)))
            )
        }
        (None, Some(MessageKind::Signal)) => "a signal".into(),
        (None, Some(MessageKind::Ephemeral)) => format!("{agent} wrote, off the spine"),
        (None, _) => format!("{agent} wrote"),
    };
    let when = turn
        .at
        .map(|at| format!("  {}{at}", if turn.time_is_recorded { "recorded at " } else { "" }));
    format!("{:.13}  {what}{}", turn.id.to_string(), when.unwrap_or_default())
}

/// A turn's text, or why there is none to show.
fn text(store: &Store, turn: &Turn) -> Result<Result<String, String>> {
    let content = if turn.held { store.content(turn.id)? } else { None };
    let Some(content) = content else {
        return Ok(Err(match (&turn.erasure, turn.kind) {
            (Some(note), _) => format!(
                "erased at {} by {} under {}, request {}",
                note.erased_at, note.erased_by, note.erasure_authority, note.erasure_request_id
            ),
            (None, TurnKind::Gap) => "gap: the content was not captured".into(),
            (None, TurnKind::Entry) => "not kept: recorded with --no-retain".into(),
            (None, _) => "not kept: only its hash is, without --keep-messages".into(),
        }));
    };
    Ok(String::from_utf8(content).map_err(|error| {
        let media_type = turn.entry.as_ref().and_then(|entry| entry.media_type.as_deref());
        let length = count(error.as_bytes().len(), "byte", "bytes");
        format!(
            "{length} of {}; `cat` prints them",
            media_type.unwrap_or("something other than text")
        )
    }))
}
