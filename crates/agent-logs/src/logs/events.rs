//! ctxseal's log: JSON Lines, one event a line and one episode a file.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    str::FromStr,
};

use astp_context::{
    Content, EntryType, Given, LoggedTurn, MessageKind, Provision, Role, Text, Timestamp, Uuid,
};
use data_url::forgiving_base64;
use encoding::json::{Object, Value};

use super::finding::{Finding, Line, Place};
use crate::{
    error::{Error, Result},
    message,
    options::Options,
    time,
    warning::{Cause, Note},
};

#[derive(Default)]
pub(super) struct Events {
    /// The log's folder, beneath which a `path` must lie. Without it, none may be used.
    pub folder: Option<PathBuf>,
    /// The first agent that an event names.
    author: Option<Text>,
    /// Signals that came before it.
    waiting: Vec<(Place, LoggedTurn)>,
}

impl Events {
    pub(super) fn read(&mut self, line: Line, options: &Options) -> Result<Vec<Finding>> {
        let Line { place, value, .. } = line;
        let Value::Object(object) = value else {
            return Err(Error::shape("expected an object, one event a line"));
        };
        let mut members = Members(object);
        let mut notes = Vec::new();
        let at = members.time("timestamp")?;
        let event = match members.required::<Text>("kind")?.as_str() {
            "context" => {
                let mut provision = provision(&mut members, options, &mut notes)?;
                provision.provided_at = provision.provided_at.or(at);
                self.author.get_or_insert_with(|| provision.provided_to.clone());
                let content = content(&mut members, self.folder.as_deref())?;
                LoggedTurn::Given(Given { provision, content })
            }
            "segment" => {
                let author: Text = members.required("author")?;
                let text = members.required("text")?;
                let is_ephemeral = members.flag("ephemeral", false)?;
                let kind = if is_ephemeral { MessageKind::Ephemeral } else { MessageKind::Segment };
                self.author.get_or_insert_with(|| author.clone());
                LoggedTurn::Written { author, text, kind, at }
            }
            "signal" => {
                let text = members.required("text")?;
                LoggedTurn::Written { author: Text::default(), text, kind: MessageKind::Signal, at }
            }
            _ => {
                return Err(Error::shape("expected one of context, segment, signal").within("kind"));
            }
        };
        if let Some((key, _)) = members.0.iter().next() {
            return Err(Error::shape("unknown member").within(key));
        }
        self.waiting.push((place, event));
        let mut findings = Vec::from_iter(notes.into_iter().map(|note| Finding::Note(place, note)));
        if self.author.is_some() {
            findings.extend(self.finish(options));
        }
        Ok(findings)
    }

    pub(super) fn finish(&mut self, options: &Options) -> Vec<Finding> {
        let author = self.author.as_ref().unwrap_or(&options.agent);
        let events = self.waiting.drain(..);
        events.map(|(place, event)| Finding::Event(place, author.clone(), event)).collect()
    }
}

fn provision(members: &mut Members, options: &Options, notes: &mut Vec<Note>) -> Result<Provision> {
    let entry_type = members.required("entry_type")?;
    let mut provision = Provision::new(entry_type, &members.required::<Text>("provided_to")?);
    let roles = [Role::System, Role::Tools, Role::Settings, Role::User, Role::Tool];
    let wrong_role = Error::shape("expected one of system, tools, settings, user, tool");
    provision.role = match members.parsed("role") {
        Ok(None) if entry_type == EntryType::ToolOutput => Some(Role::Tool),
        Ok(role) if role.is_none_or(|role| roles.contains(&role)) => role,
        _ => return Err(wrong_role.within("role")),
    };
    provision.entry_id = members.id("entry_id")?;
    provision.provided_at = members.time("provided_at")?;
    provision.title = members.parsed("title")?;
    if let Some(stated) = members.string("media_type")? {
        provision.media_type = message::media_type(&stated);
        if provision.media_type.is_none() {
            let text =
                "`media_type` is left out: it could never be erased, and it is no type/subtype";
            notes.push(Note::warning(Cause::MediaType, text));
        }
    }
    provision.source_ref = members.parsed("source_ref")?;
    provision.source_version_hash = members.parsed("source_version_hash")?;
    provision.resolves = members.id("resolves")?;
    provision.pii_classification = members.parsed("pii_classification")?.or(options.classification);
    provision.salted = members.flag("salted", true)?;
    provision.retain = members.flag("retain", true)?;
    Ok(provision)
}

fn content(members: &mut Members, folder: Option<&Path>) -> Result<Content> {
    let text = members.string("text")?;
    let base64 = members.string("base64")?;
    let path = members.string("path")?;
    match (text, base64, path, members.flag("incomplete", false)?) {
        (Some(text), None, None, false) => Ok(Content::Bytes(text.into())),
        (None, Some(base64), None, false) => {
            let bytes = forgiving_base64::decode_to_vec(base64.as_bytes());
            bytes.map(Content::Bytes).map_err(|_| Error::shape("expected base64").within("base64"))
        }
        (None, None, Some(path), false) => {
            beneath(folder, &path).map(Content::File).map_err(|error| error.within("path"))
        }
        (None, None, None, true) => Ok(Content::Missing),
        _ => Err(Error::shape(
            "expected exactly one of `text`, `base64`, `path` and `\"incomplete\": true`",
        )),
    }
}

/// Resolves links and `..` first, so that a log cannot pull in a file from elsewhere.
fn beneath(folder: Option<&Path>, path: &str) -> Result<PathBuf> {
    let piped = "a log that is piped or posted has no folder, so it cannot use `path`";
    let folder = folder.ok_or_else(|| Error::shape(piped))?.canonicalize().map_err(Error::shape)?;
    let file = folder.join(path).canonicalize().map_err(Error::shape)?;
    if file.starts_with(folder) && file.is_file() {
        Ok(file)
    } else {
        Err(Error::shape("expected a file beneath the log's own folder"))
    }
}

/// An event's members, taken out one by one so that any left over can be refused.
struct Members(Object);

impl Members {
    fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    fn string(&mut self, key: &str) -> Result<Option<String>> {
        match self.take(key) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => Err(Error::shape("expected a string").within(key)),
        }
    }

    fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>> {
        let parsed = self.string(key)?.map(|text| text.parse()).transpose();
        parsed.map_err(|error| Error::shape(error).within(key))
    }

    fn required<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<T> {
        self.parsed(key)?.ok_or_else(|| Error::shape(format_args!("the member `{key}` is missing")))
    }

    fn id(&mut self, key: &str) -> Result<Option<Uuid>> {
        self.parsed(key).map_err(|_| Error::shape("expected a UUID").within(key))
    }

    fn time(&mut self, key: &str) -> Result<Option<Timestamp>> {
        let time = self.take(key).as_ref().map(time::parse).transpose();
        time.map_err(|error| Error::shape(error).within(key))
    }

    fn flag(&mut self, key: &str, default: bool) -> Result<bool> {
        match self.0.remove(key) {
            None => Ok(default),
            Some(Value::Bool(flag)) => Ok(flag),
            Some(_) => Err(Error::shape("expected true or false").within(key)),
        }
    }
}
