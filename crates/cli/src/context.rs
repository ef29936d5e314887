//! `context`: what a reply had before it.

use std::io::{BufWriter, Write};

use ctxseal_store::{ContextTurn, Kind, Store};
use encoding::{Escaped, Visible};
use serde_json::json;

use crate::{
    app::App,
    error::Result,
    output::{self, Stdout, count},
    turns,
};

/// Print what the model had before it when it wrote a reply, in order
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctxseal context e41b")]
pub(crate) struct Context {
    /// The reply
    reply: String,
}

impl Context {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let (store, reply_id) = app.find(Kind::Turn, &self.reply)?;
        let context = store.context(reply_id)?;
        if app.json {
            let mut report = json!(context);
            report["turns"] =
                context.turns.iter().map(|turn| as_json(&store, turn)).collect::<Result<_>>()?;
            report["left"] = context.left.iter().map(|turn| json!(turn.id)).collect();
            return output::json_line(&report);
        }

        let mut out = BufWriter::new(Stdout);
        let model = Escaped(context.model.as_deref().unwrap_or("The model"));
        let length = count(context.turns.len(), "turn", "turns");
        let heading =
            format!("{model} had {length} before it. The call was {}.", context.seen_by.in_words());
        writeln!(out, "{}", Visible(&heading))?;
        for turn in &context.turns {
            let mut heading = turns::heading(&turn.turn);
            if turn.parts.is_some() {
                heading.push_str("  (only this part was sent back)");
            }
            if turn.held_by_provider {
                heading.push_str("  (held by the provider, not sent again)");
            }
            writeln!(out)?;
            turns::print(&mut out, &heading, &turn.turn, store.content_in_context(turn)?)?;
        }
        if !context.left.is_empty() {
            writeln!(out, "\nNo longer there, though the previous reply had it:")?;
            for turn in &context.left {
                writeln!(out, "  {}", Visible(&turns::name(turn)))?;
            }
        }
        Ok(out.flush()?)
    }
}

fn as_json(store: &Store, turn: &ContextTurn) -> Result<serde_json::Value> {
    let mut json = turns::as_json(&turn.turn, store.content_in_context(turn)?);
    json["role"] = json!(turn.role);
    json["parts"] = json!(turn.parts);
    json["held_by_provider"] = json!(turn.held_by_provider);
    json["change"] = json!(turn.change);
    Ok(json)
}
