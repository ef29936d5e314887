//! Where every format's reader puts what it finds, and how content becomes bytes.

use std::collections::{BTreeMap, VecDeque};

use astp_context::{Digest, EntryType, Provision, Text, Timestamp};
use data_url::{DataUrl, DataUrlError::NotADataUrl, forgiving_base64};
use encoding::{canonical, json::Value};

use crate::{
    Action, Body, Content, Conversation, ConversationId, Options, Place, Step, Summary, Turn,
    event::tally, message,
};

#[derive(Default)]
pub(crate) struct Sink {
    pub options: Options,
    pub steps: VecDeque<Step>,
    pub summary: Summary,
    pub conversations: u64,
    pub log: usize,
    pub line: usize,
    pub place: Place,
    /// The time that the log gives for the current line.
    pub time: Option<Timestamp>,
    /// The agent to which the main one handed the current line's work.
    pub delegate: Option<Text>,
    /// What the log calls the current conversation: its session, or its latest response.
    pub thread: Value,
    /// Whether the next loose message continues the current conversation.
    continuing: bool,
    /// Whether the last value was a request, with no response in it.
    pub awaits_response: bool,
    /// The tool or resource that each unanswered MCP request names, by the request's id.
    pub open_requests: BTreeMap<String, Value>,
    /// The position in `items` of each ARP envelope that is to be bound to its snapshot's root.
    pub awaiting_root: Vec<(usize, arp::Row)>,
}

/// What an entry is, and where it came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub entry_type: EntryType,
    pub source: Option<&'a str>,
    pub version: Option<Digest>,
}

impl<'a> Origin<'a> {
    pub(crate) fn of(entry_type: EntryType) -> Self {
        Self { entry_type, source: None, version: None }
    }

    /// The same origin, with `source` as its source if that is a name. A `data:` URL is content.
    pub(crate) fn from(self, source: &'a Value) -> Self {
        let name =
            source.as_str().filter(|name| matches!(DataUrl::process(name), Err(NotADataUrl)));
        Self { source: name.or(self.source), ..self }
    }

    /// A file in a user's turn is an attachment; one in a tool's result is still its output.
    pub(crate) fn file(self) -> Self {
        match self.entry_type {
            EntryType::External => Self { entry_type: EntryType::Attachment, ..self },
            _ => self,
        }
    }
}

impl Sink {
    pub(crate) fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Forgets what held for the last log alone.
    pub(crate) fn next_log(&mut self, log: usize, folder: Option<std::path::PathBuf>) {
        (self.log, self.line, self.options.folder, self.thread) = (log, 0, folder, Value::Null);
        self.end_conversation();
    }

    fn act(&mut self, action: Action) {
        self.steps.push_back(Step { log: self.log, line: self.line, action });
    }

    pub(crate) fn push(&mut self, body: Body) {
        let summary = &mut self.summary;
        match &body {
            Body::Given { provision, content: Content::Incomplete } => {
                tally(&mut summary.declared_incomplete, provision.entry_type.as_str(), 1)
            }
            Body::Given { provision, .. } => {
                tally(&mut summary.recorded, provision.entry_type.as_str(), 1)
            }
            Body::Written { .. } => tally(&mut summary.recorded, "segment", 1),
            Body::Signal(_) => tally(&mut summary.recorded, "signal", 1),
        }
        let turn = Turn::new(body);
        self.act(Action::Turn(Turn { time: turn.time.or(self.time), place: self.place, ..turn }));
    }

    /// A conversation with an id of its own, to fill in and [`begin`](Self::begin).
    pub(crate) fn conversation(&mut self) -> Conversation {
        self.conversations += 1;
        Conversation::new(ConversationId(self.conversations), self.agent())
    }

    pub(crate) fn begin(&mut self, conversation: Conversation) {
        self.act(Action::Begin(conversation));
    }

    /// Starts a conversation that is whole in the current value.
    pub(crate) fn whole_conversation(&mut self) {
        let conversation = Conversation { is_request: true, ..self.conversation() };
        self.begin(conversation);
        self.place = Place::History;
        self.end_conversation();
    }

    pub(crate) fn end_conversation(&mut self) {
        (self.continuing, self.awaits_response) = (false, false);
    }

    /// Continues the conversation of the values before, or starts one.
    pub(crate) fn running_conversation(&mut self) {
        if !std::mem::replace(&mut self.continuing, true) {
            let conversation = self.conversation();
            self.begin(conversation);
        }
    }

    pub(crate) fn pass_over(&mut self, kind: &str) {
        tally(&mut self.summary.passed_over, &kind[..kind.floor_char_boundary(64)], 1);
    }

    /// Counts each of these members that `holder` has.
    pub(crate) fn pass_over_members(&mut self, holder: &Value, members: &[&str]) {
        members
            .iter()
            .filter(|key| message::is_present(&holder[key]))
            .for_each(|key| self.pass_over(key));
    }

    pub(crate) fn warn(&mut self, warning: impl ToString) {
        self.act(Action::Warning(warning.to_string()));
    }

    pub(crate) fn agent(&self) -> &Text {
        self.delegate.as_ref().unwrap_or(&self.options.agent)
    }

    pub(crate) fn provision(&self, origin: Origin, media_type: Option<&str>) -> Provision {
        let mut provision = Provision::new(origin.entry_type, self.agent());
        provision.provided_at = self.time;
        provision.source_ref = origin.source.map(Text::from);
        provision.source_version_hash = origin.version;
        provision.pii_classification = self.options.classification;
        // The media type is sealed for good, so its parameters, which may name a person, stay out.
        provision.media_type =
            media_type.and_then(|own| own.split(';').next()).map(|own| own.trim().into());
        provision
    }

    fn bytes(&mut self, origin: Origin, media_type: Option<&str>, bytes: impl Into<Vec<u8>>) {
        self.push(Body::Given {
            provision: self.provision(origin, media_type),
            content: Content::Bytes(bytes.into()),
        });
    }

    /// Declares a gap, with a warning that says why.
    pub(crate) fn gap(&mut self, provision: Provision, why: &str) {
        self.warn(format_args!("one {} entry is declared incomplete: {why}", provision.entry_type));
        self.push(Body::Given { provision, content: Content::Incomplete });
    }

    /// Content that the log only points to.
    pub(crate) fn pointer(&mut self, origin: Origin) {
        self.gap(self.provision(origin, None), "the log only points to its content");
    }

    /// A string as its UTF-8, nothing as no bytes, and anything structured as JCS.
    pub(crate) fn value(&mut self, origin: Origin, value: &Value) {
        self.typed_value(origin, None, value);
    }

    pub(crate) fn typed_value(&mut self, origin: Origin, media_type: Option<&str>, value: &Value) {
        match value {
            Value::Null => self.bytes(origin, Some("text/plain"), ""),
            Value::String(text) => {
                self.bytes(origin, media_type.or(Some("text/plain")), text.as_str())
            }
            _ => match self.jcs(value) {
                Ok(text) => self.bytes(origin, Some("application/json"), text),
                Err(why) => self.gap(self.provision(origin, None), &why),
            },
        }
    }

    /// Base64 as its decoded bytes.
    pub(crate) fn base64(&mut self, origin: Origin, media_type: Option<&str>, data: &Value) {
        match data.as_str().and_then(|data| forgiving_base64::decode_to_vec(data.as_bytes()).ok()) {
            Some(bytes) => self.bytes(origin, media_type, bytes),
            None => self.gap(self.provision(origin, media_type), "its base64 cannot be decoded"),
        }
    }

    /// A `data:` URL as its decoded bytes. Any other URL only points to content.
    pub(crate) fn url(&mut self, origin: Origin, url: &Value) {
        let text = url.as_str().unwrap_or_default();
        let data = match DataUrl::process(text) {
            // What is no URL may be content, which must not be kept as a source.
            Err(NotADataUrl) => {
                return self.pointer(if text.contains("://") { origin.from(url) } else { origin });
            }
            data => data.ok(),
        };
        let decoded = data.and_then(|data| match data.decode_to_vec() {
            Ok((bytes, None)) => Some((data.mime_type().to_string(), bytes)),
            _ => None,
        });
        match decoded {
            Some((media_type, bytes)) => self.bytes(origin, Some(&media_type), bytes),
            None => self.gap(self.provision(origin, None), "its data URL cannot be decoded"),
        }
    }

    pub(crate) fn jcs(&mut self, value: &Value) -> Result<String, String> {
        let text = canonical::jcs(value).map_err(|error| error.kind().to_string())?;
        if value.is_rounded_by_jcs() {
            self.warn("an integer beyond 2^53 is rounded, as RFC 8785 requires");
        }
        Ok(text)
    }
}
