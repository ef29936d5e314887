//! One turn as HTML.

use askama::Template;
use astp_context::{Outcome, Reply, Role, TimeSource};

use super::{
    content::{Content, SHOWN},
    text::{Marked, Name, time},
    turn::{Body, Turn},
};
use crate::words::without_local_folders;

impl Turn<'_> {
    /// The turn as one `<article>` whose `id` is `anchor`.
    pub fn html(&self, anchor: &str) -> String {
        Article::new(self, anchor).to_string()
    }
}

/// A turn, with what the page around it adds.
#[derive(Template)]
#[template(path = "turn.html")]
pub(super) struct Article<'a> {
    turn: &'a Turn<'a>,
    anchor: &'a str,
    /// The text of [`Turn::parts`].
    selected: Option<String>,
    pub has_hidden_text: bool,
    /// Whether an input says whom it went to.
    pub names_agent: bool,
    /// Marks the heading as resting on something that no hash covers.
    pub label_mark: &'static str,
    /// The same for a source and an erasure.
    pub mark: &'static str,
    /// HTML for before the content, and for after it.
    pub above: String,
    pub below: String,
}

impl<'a> Article<'a> {
    pub(super) fn new(turn: &'a Turn<'a>, anchor: &'a str) -> Self {
        let parts = turn.bytes().zip(turn.parts);
        Self {
            turn,
            anchor,
            selected: parts.and_then(|(text, parts)| Reply::select(text, parts)),
            has_hidden_text: turn.has_hidden_text(),
            names_agent: false,
            label_mark: "",
            mark: "",
            above: String::new(),
            below: String::new(),
        }
    }

    fn content(&self) -> Option<Content<'_>> {
        let bytes = self.selected.as_ref().map(String::as_bytes).or(self.turn.bytes())?;
        let is_a_reply =
            self.turn.class() == "written" || self.turn.role == Some(Role::UnmatchedReply);
        Some(Content::new(bytes, is_a_reply))
    }

    /// The author, unless that name says nothing.
    fn author(&self) -> Option<&str> {
        let is_telling = !matches!(self.turn.agent, "" | "agent" | "assistant");
        (self.turn.class() == "written" && is_telling).then_some(self.turn.agent)
    }

    /// Our locators say nothing to a reader.
    fn source(&self) -> Option<&str> {
        let source = self.turn.source.filter(|source| !source.starts_with("ctxseal:"));
        source.filter(|_| self.turn.source != self.turn.title).map(without_local_folders)
    }

    fn time_words(&self) -> &'static str {
        match self.turn.time_source {
            Some(TimeSource::Given) if self.turn.class() == "written" => "written at",
            Some(TimeSource::Given) => "given at",
            Some(_) => "recorded at",
            None => "dated",
        }
    }

    /// A long prompt, document or result is not to bury what people and agents said.
    fn may_fold(&self) -> bool {
        self.turn.class() == "given" && !self.has_hidden_text
    }
}
