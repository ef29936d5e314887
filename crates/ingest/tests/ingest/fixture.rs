//! Conversations written as words. `SYS…` is a system prompt and `?` a gap. Any other word is the agent's
//! if it starts with a capital, and else the user's.

use std::io::Cursor;

use ctxseal_ingest::{
    Error, Options, Outcome, Recording, Source,
    store::{Erasure, Query, Store, TurnKind, Uuid},
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Folder(pub TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Another connection, as another process would have.
    pub(crate) fn store(&self) -> Store {
        Store::open(self.0.path()).unwrap()
    }

    /// Each episode as its words; `-` stands for a turn whose content is not held.
    pub(crate) fn episodes(&self) -> Vec<String> {
        let store = self.store();
        let words = |episode_id| {
            let turns = store.conversation(episode_id).unwrap().into_iter();
            let words = turns.map(|turn| match store.content(turn.id).unwrap() {
                Some(text) => String::from_utf8(text).unwrap(),
                None if turn.kind == TurnKind::Gap => "?".into(),
                None => "-".into(),
            });
            Vec::from_iter(words).join(" ")
        };
        store.episodes().unwrap().into_iter().map(|episode| words(episode.episode_id)).collect()
    }

    /// Erases every turn that holds `text`.
    pub(crate) fn erase(&self, text: &str) {
        let mut store = self.store();
        let found = store.search(&Query::new(text), &Default::default()).unwrap();
        let ids = found.entries.iter().map(|entry| entry.place.entry_id);
        let ids: Vec<Uuid> =
            ids.chain(found.messages.iter().map(|message| message.place.message_id)).collect();
        assert!(!ids.is_empty());
        store.erase(&ids, &Erasure::under("law").request("1").by("desk")).unwrap();
    }

    pub(crate) fn try_record(
        &self,
        logs: &[&str],
        set: impl FnOnce(&mut Options),
    ) -> Result<Outcome, Error> {
        let mut options = Options::default();
        set(&mut options);
        let sources = logs.iter().map(|log| Source::stream("log", Cursor::new(log.to_string())));
        Recording::start(sources.collect(), options, |_| {})?.store(&mut self.store())
    }

    /// Records `log` as the session `s`.
    pub(crate) fn record(&self, log: &str, set: impl FnOnce(&mut Options)) -> Outcome {
        let options = |options: &mut Options| {
            options.labels = vec!["session=s".parse().unwrap()];
            set(options);
        };
        self.try_record(&[log], options).unwrap()
    }
}

pub(crate) fn is_reply(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && !word.starts_with("SYS")
}

/// A Chat Completions call on each line. Its last word is its reply.
pub(crate) fn calls(calls: &[&str]) -> String {
    let message = |word: &str| {
        let role = match word {
            _ if word.starts_with("SYS") => "system",
            _ if is_reply(word) => "assistant",
            _ => "user",
        };
        json!({"role": role, "content": word})
    };
    let line = |words: &&str| {
        let mut messages: Vec<Value> = words.split(' ').map(message).collect();
        let response = json!({"choices": [{"message": messages.pop()}]});
        format!(
            "{}\n",
            json!({"request": {"model": "m", "messages": messages}, "response": response})
        )
    };
    calls.iter().map(line).collect()
}

/// An event log.
pub(crate) fn transcript(words: &str) -> String {
    let event = |word: &str| {
        if is_reply(word) {
            json!({"kind": "segment", "author": "bot", "text": word})
        } else {
            json!({"kind": "context", "entry_type": "external", "provided_to": "bot", "text": word})
        }
    };
    words.split(' ').map(|word| format!("{}\n", event(word))).collect()
}
