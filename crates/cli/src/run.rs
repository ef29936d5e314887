//! `run`: a command under the proxy.

use std::ffi::OsString;

use ctxseal_proxy::Finished;
use ctxseal_store::{Label, Location};
use serde_json::json;

use crate::{
    app::App,
    error::Result,
    options::Upstreams,
    output::{self, count},
};

/// Run a command, and record every call that it makes to a model
///
/// The command's clients are pointed at a proxy on loopback, which records each request before it goes on.
/// At the end the conversations are sealed, and `run` exits as the command did.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ctxseal run -- claude\n  ctxseal run --label ticket=4711 -- python agent.py"
)]
pub(crate) struct Run {
    /// Give each episode this label
    #[arg(long = "label", value_name = "KEY=VALUE")]
    labels: Vec<Label>,
    #[command(flatten)]
    upstreams: Upstreams,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Run {
    pub(crate) fn run(mut self, app: &App) -> Result<()> {
        let mut run = ctxseal_proxy::Run::new(self.command.remove(0), self.command);
        run.labels = self.labels;
        run.upstreams = self.upstreams.read()?;
        let finished =
            run.record(&app.store, |warning| output::note(format_args!("warning: {warning}")))?;
        // Standard output is the command's.
        if app.json {
            output::note(json!({"run": finished.id, "episodes": finished.episodes}));
        } else {
            summarize(&finished, &app.store);
        }
        ctxseal_proxy::exit_as(finished.status)
    }
}

fn summarize(Finished { id, episodes, .. }: &Finished, store: &Location) {
    let next = match &episodes[..] {
        [] => {
            return output::note(
                "ctxseal: no call to a model came through, so nothing was recorded. The command must take its \
                 base URL from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL",
            );
        }
        [episode] => format!("read {}", &episode.episode_id.to_string()[..8]),
        _ => format!("list --label run={id}"),
    };
    let replies =
        count(episodes.iter().map(|episode| episode.messages).sum::<u64>(), "reply", "replies");
    let conversations = count(episodes.len(), "conversation", "conversations");
    output::note(format_args!("ctxseal: sealed {replies} in {conversations}, labelled run={id}"));
    let store = store.to_string();
    let is_implied = store == std::env::var("CTXSEAL_STORE").unwrap_or_else(|_| ".ctxseal".into());
    match shlex::try_quote(&store) {
        Ok(store) if !is_implied => {
            output::note(format_args!("next: ctxseal --store {store} {next}"))
        }
        _ => output::note(format_args!("next: ctxseal {next}")),
    }
}
