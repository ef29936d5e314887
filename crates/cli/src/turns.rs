//! A turn as `read` and `context` print it.

use std::io::{self, Write};

use astp_context::{Outcome, Role};
use ctxseal_store::{MessageKind, Turn, TurnKind};
use encoding::{Escaped, Visible};
use serde_json::json;

use crate::output::count;

pub(crate) fn as_json(turn: &Turn, content: Option<Vec<u8>>) -> serde_json::Value {
    let Turn { id, kind, agent, role, title, at, time_is_recorded, erasure, .. } = turn;
    let mut json = json!({
        "id": id, "kind": kind, "agent": agent, "role": role, "title": title,
        "text": text(turn, content).ok(), "time": at, "time_is_recorded": time_is_recorded,
        "erasure": erasure,
    });
    if let Some(entry) = &turn.entry {
        json["entry_type"] = json!(entry.entry_type);
        json["source_ref"] = json!(entry.side.source_ref);
    } else {
        json["message_kind"] = json!(turn.message_kind);
        json["model"] = json!(turn.call.as_ref().and_then(|call| call.model.as_ref()));
        json["outcome"] = json!(turn.call.as_ref().map(|call| call.outcome));
        json["seen_by"] = json!(turn.call.as_ref().map(|call| call.seen_by));
    }
    json
}

/// Enough of its id to name a turn by, and what it is.
pub(crate) fn name(turn: &Turn) -> String {
    let agent = Escaped(&turn.agent);
    let what = match (&turn.entry, turn.message_kind) {
        (Some(_), _) if turn.role == Some(Role::MissingReply) => format!("{agent} wrote"),
        (Some(entry), _) => {
            let role = turn.role.map_or(entry.entry_type.in_words(), Role::in_words);
            match turn.title.as_deref().or(entry.side.source_ref.as_deref()) {
                Some(title) if !title.eq_ignore_ascii_case(role) => {
                    format!("{role}: {} (to {agent})", Escaped(title))
                }
                _ => format!("{role} (to {agent})"),
            }
        }
        (None, Some(MessageKind::Signal)) => "a signal".into(),
        (None, Some(MessageKind::Ephemeral)) => format!("{agent} wrote a working note"),
        (None, _) => match turn.call.as_ref().map(|call| call.outcome) {
            None | Some(Outcome::Complete) => format!("{agent} wrote"),
            Some(outcome) => format!("{agent} wrote, and {}", outcome.in_words()),
        },
    };
    format!("{:.13}  {what}", turn.id.to_string())
}

/// Its name and its time.
pub(crate) fn heading(turn: &Turn) -> String {
    match turn.at {
        Some(at) if turn.time_is_recorded => format!("{}  recorded at {at}", name(turn)),
        Some(at) => format!("{}  {at}", name(turn)),
        None => name(turn),
    }
}

/// Prints the text behind a bar, so that it cannot pass for another turn.
pub(crate) fn print(
    out: &mut impl Write,
    heading: &str,
    turn: &Turn,
    content: Option<Vec<u8>>,
) -> io::Result<()> {
    writeln!(out, "{}", Visible(heading))?;
    match text(turn, content) {
        Ok(text) => {
            for line in Visible(&text).to_string().lines() {
                writeln!(out, "  | {line}")?;
            }
        }
        Err(why_not) => writeln!(out, "  ({})", Escaped(why_not))?,
    }
    Ok(())
}

/// A turn's content as text, or why there is none to show.
fn text(turn: &Turn, content: Option<Vec<u8>>) -> Result<String, String> {
    let Some(content) = content else {
        return Err(match (&turn.erasure, turn.kind) {
            (Some(note), _) => format!(
                "erased at {} by {} under {}, request {}",
                note.erased_at, note.erased_by, note.erasure_authority, note.erasure_request_id
            ),
            (None, TurnKind::Gap) if turn.role == Some(Role::ErasedHistory) => {
                "gap: sent again after an erasure, and not kept".into()
            }
            (None, TurnKind::Gap) => "gap: the content was not captured".into(),
            (None, _) => "not kept: only a hash of it was recorded".into(),
        });
    };
    String::from_utf8(content).map_err(|error| {
        let media_type = turn.entry.as_ref().and_then(|entry| entry.media_type.as_deref());
        let length = count(error.as_bytes().len(), "byte", "bytes");
        format!(
            "{length} of {}; `cat` prints them",
            media_type.unwrap_or("something other than text")
        )
    })
}
