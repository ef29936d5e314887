//! The parts that a turn is sorted into, and how content becomes an entry or a gap.

use astp_context::{Content, EntryType, Given, Part, Reply, ReplyPart, Role, Text, exact_json};
use data_url::{DataUrl, DataUrlError::NotADataUrl, forgiving_base64};
use encoding::json::Value;

use super::losses::{Trust, partial_loss, placeholder};
use crate::{
    labels, secrets,
    value::*,
    warning::{Cause, Loss, Note},
};

const POINTER: Loss =
    Loss(Cause::ByReference, "its source only points to the content, and nothing is fetched");

/// What an entry is, and where it came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub role: Role,
    pub entry_type: EntryType,
    pub source: Option<&'a str>,
    pub title: Option<&'a str>,
}

impl<'a> Origin<'a> {
    pub(crate) const USER: Self = Self::new(Role::User, EntryType::External, None);
    pub(crate) const SYSTEM: Self = Self::setup(Role::System, "System prompt");
    pub(crate) const TOOLS: Self = Self::setup(Role::Tools, "Tool definitions");
    pub(crate) const SETTINGS: Self = Self::setup(Role::Settings, "Settings");

    const fn new(role: Role, entry_type: EntryType, title: Option<&'a str>) -> Self {
        Self { role, entry_type, source: None, title }
    }

    pub(crate) const fn setup(role: Role, title: &'a str) -> Self {
        Self::new(role, EntryType::Attachment, Some(title))
    }

    pub(crate) fn of(role: Role) -> Self {
        Self::new(role, role.entry_type(), None)
    }

    pub(crate) fn typed(self, entry_type: EntryType) -> Self {
        Self { entry_type, ..self }
    }

    /// The same origin, with `source` if that is a name. A `data:` URL is content.
    pub(crate) fn from(self, source: &'a Value) -> Self {
        let is_name = |text: &&str| matches!(DataUrl::process(text), Err(NotADataUrl));
        Self { source: source.as_str().filter(is_name).or(self.source), ..self }
    }

    /// The same origin, with this title unless it is empty.
    pub(crate) fn titled(self, title: &'a str) -> Self {
        if title.is_empty() { self } else { Self { title: Some(title), ..self } }
    }

    /// The same origin, with `name` as both its source and its title.
    pub(crate) fn named(self, name: &'a Value) -> Self {
        self.from(name).titled(text(name))
    }

    /// A file in a user's turn is an attachment; one in a tool's result is still its output.
    pub(crate) fn file(self) -> Self {
        let is_external = self.entry_type == EntryType::External;
        if is_external { self.typed(EntryType::Attachment) } else { self }
    }
}

/// What has been read of one turn.
#[derive(Debug, Clone)]
pub(crate) struct Parts {
    /// What the model wrote is an echo here, whether it is sent back or new.
    pub list: Vec<Part>,
    pub notes: Vec<Note>,
    /// Where in `list` each tool's result begins, with the id of its call, or else the tool's name.
    pub(super) results: Vec<(usize, String)>,
    pub trust: Trust,
    /// The role of a gap in what the model wrote.
    pub missing_words: Role,
}

impl Parts {
    pub(crate) fn new(trust: Trust) -> Self {
        let missing_words = Role::MissingReply;
        Self { list: Vec::new(), notes: Vec::new(), results: Vec::new(), trust, missing_words }
    }

    pub(crate) fn of_gap(origin: Origin, loss: Loss) -> Self {
        let mut parts = Self::new(Trust::Wire);
        parts.gap(origin, loss);
        parts
    }

    pub(crate) fn entries(&mut self) -> impl Iterator<Item = &mut Given> {
        self.list.iter_mut().filter_map(entry)
    }

    /// Notes each member of `holder` that is on none of these lists, and could hold content.
    pub(crate) fn check_members(&mut self, holder: &Value, lists: &[&[&str]]) {
        self.notes.extend(unlisted(holder, lists).map(|key| Note::unknown("member", key)));
    }

    fn push(&mut self, origin: Origin, stated_type: Option<&str>, content: Content) {
        let mut provision = Given::gap(origin.role).provision;
        provision.entry_type = origin.entry_type;
        provision.source_ref = origin.source.map(Text::from);
        provision.title = origin.title.map(|title| shortened(title, 200).into());
        provision.media_type = stated_type.and_then(media_type);
        self.list.push(Part::Given(Given { provision, content }));
    }

    /// A gap, and a warning that says why.
    pub(crate) fn gap(&mut self, origin: Origin, loss @ Loss(cause, why): Loss) {
        self.notes.push(match origin.role {
            Role::MissingReply => Note::lost_reply(loss),
            _ => Note::warning(cause, format_args!("an input is declared incomplete: {why}")),
        });
        self.push(origin.titled(cause.title()), None, Content::Missing);
    }

    /// A gap for content that the source only points to.
    pub(crate) fn pointer(&mut self, origin: Origin) {
        self.gap(origin, POINTER);
    }

    /// A string as its UTF-8, null as no bytes, and anything else as canonical JSON.
    pub(crate) fn value(&mut self, origin: Origin, value: &Value) {
        self.typed_value(origin, None, value);
    }

    /// A value that may be absent.
    pub(crate) fn optional(&mut self, origin: Origin, value: &Value) {
        if is_filled(value) {
            self.value(origin, value);
        }
    }

    pub(super) fn typed_value(&mut self, origin: Origin, media_type: Option<&str>, value: &Value) {
        let (media_type, text) = match value {
            Value::Null => ("text/plain", String::new()),
            Value::String(text) => (media_type.unwrap_or("text/plain"), text.clone()),
            _ => ("application/json", exact_json(value)),
        };
        if let Some(loss) = placeholder(&text).filter(|_| self.trust != Trust::Wire) {
            return self.gap(origin, loss);
        }
        let loss = partial_loss(&text, self.trust);
        self.push(origin, Some(media_type), Content::Bytes(text.into()));
        if let Some(loss) = loss {
            self.gap(origin, loss);
        }
    }

    /// Something that the model wrote.
    pub(crate) fn write(&mut self, part: ReplyPart) {
        let origin = Origin::of(self.missing_words);
        if let Some(loss) = placeholder(words_of(&part)).filter(|_| self.trust != Trust::Wire) {
            return self.gap(origin, loss);
        }
        let loss = partial_loss(words_of(&part), self.trust);
        match self.list.last_mut() {
            Some(Part::Echo(reply)) => reply.parts.push(part),
            _ => self.list.push(Part::Echo(Reply { parts: vec![part] })),
        }
        if let Some(loss) = loss {
            self.gap(origin, loss);
        }
    }

    /// A body that no reader knows, without the credentials in it.
    pub(crate) fn unread(&mut self, origin: Origin, body: &[u8]) {
        let loss = Loss(Cause::Unreadable, "it is no JSON, and may hold a credential");
        match secrets::safe_to_keep(body) {
            Some(kept) => self.push(origin, None, Content::Bytes(kept)),
            None => self.gap(origin, loss),
        }
    }

    /// Base64 as its decoded bytes. Google's SDKs write the alphabet that is safe in URLs.
    pub(crate) fn base64(&mut self, origin: Origin, media_type: Option<&str>, data: &Value) {
        let decode = |text: &str| forgiving_base64::decode_to_vec(text.as_bytes()).ok();
        let either = |text| decode(text).or_else(|| decode(&standard_base64(text)));
        match (placeholder(text(data)), data.as_str().and_then(either)) {
            (Some(loss), _) => self.gap(origin, loss),
            (None, Some(bytes)) => self.push(origin, media_type, Content::Bytes(bytes)),
            _ => self.gap(origin, Loss(Cause::Unreadable, "its base64 cannot be decoded")),
        }
    }

    /// A `data:` URL as its decoded bytes. Any other URL only points to content.
    pub(super) fn url(&mut self, origin: Origin, url: &Value) {
        let data = DataUrl::process(text(url));
        if let Ok(data) = &data
            && let Ok((bytes, None)) = data.decode_to_vec()
        {
            self.push(origin, Some(&data.mime_type().to_string()), Content::Bytes(bytes));
        } else if !matches!(data, Err(NotADataUrl)) {
            self.gap(origin, Loss(Cause::Unreadable, "its data URL cannot be decoded"));
        } else if text(url).contains("://") {
            self.pointer(origin.from(url));
        } else {
            // What is no URL may be content, which must not be kept as a source.
            self.gap(origin, placeholder(text(url)).unwrap_or(POINTER));
        }
    }
}

pub(crate) fn entry(part: &mut Part) -> Option<&mut Given> {
    if let Part::Given(given) = part { Some(given) } else { None }
}

/// The text of a part, a call's arguments if they are no JSON, or a placeholder among its members.
fn words_of(part: &ReplyPart) -> &str {
    match part {
        ReplyPart::Text(text) => text,
        ReplyPart::Other(call) if kind(call) == "tool_call" => text(&call["arguments"]),
        ReplyPart::Other(part) | ReplyPart::Aside(part) => {
            let mut texts = members(part).map(|(_, member)| text(member));
            texts.find(|text| placeholder(text).is_some()).unwrap_or_default()
        }
    }
}

/// The keys of `holder` that are on none of these lists and could hold content. At most 32 are named.
pub(crate) fn unlisted<'a>(holder: &'a Value, lists: &[&[&str]]) -> impl Iterator<Item = &'a str> {
    let is_listed = |key| lists.iter().chain([&labels::SESSION]).any(|list| list.contains(&key));
    let found =
        members(holder).filter(move |(key, value)| could_be_content(value) && !is_listed(key));
    found.map(|(key, _)| key).take(32)
}

pub(super) fn standard_base64(text: &str) -> String {
    text.replace('-', "+").replace('_', "/")
}

/// The `type/subtype` of a media type (RFC 6838 §4.2), if it is one. It is sealed for good, so
/// parameters and free text, which may name a person, stay out.
pub(crate) fn media_type(stated: &str) -> Option<Text> {
    #[rustfmt::skip]
    const TYPES: &[&str] = &[
        "application", "audio", "example", "font", "haptics", "image", "message", "model", "multipart",
        "text", "video",
    ];
    let essence = stated.split(';').next()?.trim();
    let (top, subtype) = essence.split_once('/')?;
    let is_name = subtype.len() <= 127
        && subtype.starts_with(|first: char| first.is_ascii_alphanumeric())
        && subtype.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$&-^_.+".contains(&byte));
    (is_name && TYPES.iter().any(|known| known.eq_ignore_ascii_case(top))).then(|| essence.into())
}
