//! ctxseal's own log: JSON Lines, one event a line and one episode a file.

use std::{fmt::Display, path::PathBuf, str::FromStr};

use astp_context::{Provision, Text, Timestamp, Uuid};
use data_url::forgiving_base64;
use encoding::json::{ErrorKind, Object, Value};

use crate::{Action, Body, Content, Error, entry, sink::Sink, time};

/// An event's members, taken out one by one so that any left over can be refused.
struct Members(Object);

impl Members {
    fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key).filter(|value| !value.is_null())
    }

    fn string(&mut self, key: &str) -> Result<Option<String>, Error> {
        self.take(key).map(string).transpose().map_err(|error| error.within(key))
    }

    fn parsed<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>, Error> {
        self.string(key)?
            .map(|text| text.parse())
            .transpose()
            .map_err(|error| Error::shape(error).within(key))
    }

    fn required<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<T, Error> {
        self.parsed(key)?.ok_or_else(|| Error::shape(format_args!("the member `{key}` is missing")))
    }

    fn id(&mut self, key: &str) -> Result<Option<Uuid>, Error> {
        self.parsed(key).map_err(|_| Error::shape("expected a UUID").within(key))
    }

    fn time(&mut self, key: &str) -> Result<Option<Timestamp>, Error> {
        let time = self.take(key).as_ref().map(time::parse).transpose();
        time.map_err(|error| Error::shape(error).within(key))
    }

    fn flag(&mut self, key: &str, default: bool) -> Result<bool, Error> {
        match self.0.remove(key) {
            None => Ok(default),
            Some(Value::Bool(flag)) => Ok(flag),
            Some(_) => Err(Error::shape("expected true or false").within(key)),
        }
    }

    fn finish(self) -> Result<(), Error> {
        self.0
            .iter()
            .next()
            .map_or(Ok(()), |(key, _)| Err(Error::shape("unknown member").within(key)))
    }
}

fn string(value: Value) -> Result<String, Error> {
    match value {
        Value::String(text) => Ok(text),
        Value::Undecodable => Err(Error::shape(ErrorKind::LoneSurrogate)),
        _ => Err(Error::shape("expected a string")),
    }
}

pub(crate) fn read(value: Value, sink: &mut Sink) -> Result<(), Error> {
    let Value::Object(object) = value else {
        return Err(Error::shape("expected an object, one event a line"));
    };
    let mut members = Members(object);
    sink.time = members.time("timestamp")?;
    if sink.file.running.is_none() {
        sink.file.awaits_author = true;
    }
    sink.enter(None);
    match members.required::<Text>("kind")?.as_str() {
        "context" => context(&mut members, sink)?,
        "segment" => {
            let (author, content) = (members.required("author")?, members.required("text")?);
            note_agent(&author, sink);
            sink.push(Body::Written {
                author,
                content,
                ephemeral: members.flag("ephemeral", false)?,
            });
        }
        "signal" => sink.push(Body::Signal(members.required("text")?)),
        _ => return Err(Error::shape("expected one of context, segment, signal").within("kind")),
    }
    members.finish()
}

/// The first agent is the author, also when signals come before it.
fn note_agent(agent: &Text, sink: &mut Sink) {
    if std::mem::take(&mut sink.file.awaits_author) {
        let mut beginnings = sink.steps.iter_mut().filter_map(|step| match &mut step.action {
            Action::Begin(conversation) => Some(conversation),
            _ => None,
        });
        beginnings
            .next_back()
            .into_iter()
            .for_each(|conversation| conversation.author = agent.clone());
    }
}

fn context(members: &mut Members, sink: &mut Sink) -> Result<(), Error> {
    let mut provision =
        Provision::new(members.required("entry_type")?, &members.required::<Text>("provided_to")?);
    note_agent(&provision.provided_to, sink);
    provision.entry_id = members.id("entry_id")?;
    provision.provided_at = members.time("provided_at")?.or(sink.time);
    provision.title = members.parsed("title")?;
    if let Some(stated) = members.string("media_type")? {
        provision.media_type = entry::media_type(&stated);
        if provision.media_type.is_none() {
            sink.warn(
                "`media_type` is left out: it could never be erased, and it is no type/subtype",
            );
        }
    }
    provision.source_ref = members.parsed("source_ref")?;
    provision.source_version_hash = members.parsed("source_version_hash")?;
    provision.resolves = members.id("resolves")?;
    provision.pii_classification =
        members.parsed("pii_classification")?.or(sink.options.classification);
    provision.salted = members.flag("salted", true)?;
    provision.retain = members.flag("retain", true)?;

    let content = match (
        members.take("text"),
        members.string("base64")?,
        members.string("path")?,
        members.flag("incomplete", false)?,
    ) {
        (Some(Value::Undecodable), None, None, false) => {
            sink.incomplete(provision, &ErrorKind::LoneSurrogate.to_string());
            return Ok(());
        }
        (Some(text), None, None, false) => {
            Content::Bytes(string(text).map_err(|error| error.within("text"))?.into())
        }
        (None, Some(base64), None, false) => Content::Bytes(
            forgiving_base64::decode_to_vec(base64.as_bytes())
                .map_err(|_| Error::shape("expected base64").within("base64"))?,
        ),
        (None, None, Some(path), false) => {
            Content::File(beneath_the_log(&path, sink).map_err(|error| error.within("path"))?)
        }
        (None, None, None, true) => Content::Incomplete,
        _ => {
            return Err(Error::shape(
                "expected exactly one of `text`, `base64`, `path` and `\"incomplete\": true`",
            ));
        }
    };
    sink.push(Body::Given { provision, content });
    Ok(())
}

/// Resolves links and `..` first, so that a log cannot pull in a file from elsewhere.
fn beneath_the_log(path: &str, sink: &Sink) -> Result<PathBuf, Error> {
    let folder = sink.options.folder.as_ref().ok_or_else(|| {
        Error::shape("a log that is piped or posted has no folder, so it cannot use `path`")
    })?;
    let folder = folder.canonicalize().map_err(Error::shape)?;
    let file = folder.join(path).canonicalize().map_err(Error::shape)?;
    if file.starts_with(folder) && file.is_file() {
        Ok(file)
    } else {
        Err(Error::shape("expected a file beneath the log's own folder"))
    }
}
