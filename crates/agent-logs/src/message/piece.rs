//! The pieces that a message is sorted into, and how content becomes an entry or a gap.

use astp_context::{Content, Digest, EntryType, Given, ReplyPart, Role, Text, exact_json};
use data_url::{DataUrl, DataUrlError::NotADataUrl, forgiving_base64};
use encoding::json::Value;

use super::placeholder::placeholder;
use crate::{
    value::{is_filled, shortened},
    warning::{Cause, Loss, Note},
};

/// One thing that a message holds.
#[derive(Debug, Clone)]
pub(crate) enum Piece {
    Given(Box<Given>),
    Written(ReplyPart),
    /// What follows is the result of the tool call with this id, or of this tool if it has none.
    ResultOf(String),
    /// The message's `content` is null.
    NullContent,
    Note(Note),
}

impl From<Note> for Vec<Piece> {
    fn from(note: Note) -> Self {
        vec![Piece::Note(note)]
    }
}

/// What an entry is, and where it came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub role: Role,
    pub entry_type: EntryType,
    pub source: Option<&'a str>,
    pub title: Option<&'a str>,
    pub version: Option<Digest>,
}

impl<'a> Origin<'a> {
    pub(crate) fn of(role: Role) -> Self {
        Self { role, entry_type: role.entry_type(), source: None, title: None, version: None }
    }

    /// The same origin, as another type of entry.
    pub(crate) fn typed(self, entry_type: EntryType) -> Self {
        Self { entry_type, ..self }
    }

    /// The origin of a tool's result that stands here. Inside a reply, the provider fetched it.
    pub(crate) fn result(self) -> Self {
        Self::of(if self.role == Role::Provider { Role::Provider } else { Role::Tool })
    }

    /// The same origin, with `source` as its source if that is a name. A `data:` URL is content.
    pub(crate) fn from(self, source: &'a Value) -> Self {
        let name =
            source.as_str().filter(|name| matches!(DataUrl::process(name), Err(NotADataUrl)));
        Self { source: name.or(self.source), ..self }
    }

    /// The same origin, with this title if there is one.
    pub(crate) fn titled(self, title: impl Into<Option<&'a str>>) -> Self {
        Self { title: title.into().filter(|title| !title.is_empty()).or(self.title), ..self }
    }

    /// The same origin, with `name` as both its source and its title.
    pub(crate) fn named(self, name: &'a Value) -> Self {
        self.from(name).titled(name.as_str())
    }

    /// A file in a user's turn is an attachment; one in a tool's result is still its output.
    pub(crate) fn file(self) -> Self {
        if self.entry_type == EntryType::External {
            self.typed(EntryType::Attachment)
        } else {
            self
        }
    }

    fn given(self, stated_type: Option<&str>, content: Content) -> Piece {
        let mut provision = Given::gap(self.role).provision;
        provision.entry_type = self.entry_type;
        provision.source_ref = self.source.map(Text::from);
        provision.title = self.title.map(|title| shortened(title, 200).into());
        provision.source_version_hash = self.version;
        provision.media_type = stated_type.and_then(media_type);
        Piece::Given(Box::new(Given { provision, content }))
    }

    pub(crate) fn bytes(self, media_type: Option<&str>, bytes: impl Into<Vec<u8>>) -> Vec<Piece> {
        vec![self.given(media_type, Content::Bytes(bytes.into()))]
    }

    /// A body that no reader knows, without the credentials in it.
    pub(crate) fn unread(self, body: &[u8]) -> Vec<Piece> {
        match crate::secrets::safe_to_keep(body) {
            Some(kept) => self.bytes(None, kept),
            None => self.gap(Loss(Cause::Unreadable, "it is no JSON, and may hold a credential")),
        }
    }

    /// A gap, after a warning that says why.
    pub(crate) fn gap(self, loss: Loss) -> Vec<Piece> {
        let is_reply = self.role == Role::MissingReply;
        let note = if is_reply { Note::lost_reply(loss) } else { Note::gap(loss) };
        vec![Piece::Note(note), self.titled(loss.0.title()).given(None, Content::Missing)]
    }

    /// A gap for content that the source only points to.
    pub(crate) fn pointer(self) -> Vec<Piece> {
        self.gap(Loss(
            Cause::ByReference,
            "its source only points to the content, and nothing is fetched",
        ))
    }

    /// A string as its UTF-8, null as no bytes, and anything else as canonical JSON.
    pub(crate) fn value(self, value: &Value) -> Vec<Piece> {
        self.typed_value(None, value)
    }

    /// A value that may be absent.
    pub(crate) fn optional(self, value: &Value) -> Vec<Piece> {
        if is_filled(value) { self.value(value) } else { Vec::new() }
    }

    pub(crate) fn typed_value(self, media_type: Option<&str>, value: &Value) -> Vec<Piece> {
        match value {
            Value::Null => self.bytes(Some("text/plain"), ""),
            Value::String(text) => self.bytes(media_type.or(Some("text/plain")), text.as_str()),
            _ => self.bytes(Some("application/json"), exact_json(value)),
        }
    }

    /// Base64 as its decoded bytes. Google's SDKs write the alphabet that is safe in URLs.
    pub(crate) fn base64(self, media_type: Option<&str>, data: &Value) -> Vec<Piece> {
        if let Some(loss) = data.as_str().and_then(placeholder) {
            return self.gap(loss);
        }
        let decode = |text: &str| forgiving_base64::decode_to_vec(text.as_bytes()).ok();
        match data.as_str().and_then(|text| decode(text).or_else(|| decode(&standard_base64(text))))
        {
            Some(bytes) => self.bytes(media_type, bytes),
            None => self.gap(Loss(Cause::Unreadable, "its base64 cannot be decoded")),
        }
    }

    /// A `data:` URL as its decoded bytes. Any other URL only points to content.
    pub(crate) fn url(self, url: &'a Value) -> Vec<Piece> {
        let text = url.as_str().unwrap_or_default();
        if let Some(loss) = placeholder(text) {
            return self.gap(loss);
        }
        let data = match DataUrl::process(text) {
            Err(NotADataUrl) if text.contains("://") => return self.from(url).pointer(),
            // What is no URL may be content, which must not be kept as a source.
            Err(NotADataUrl) => return self.pointer(),
            data => data.ok(),
        };
        if let Some(data) = data
            && let Ok((bytes, None)) = data.decode_to_vec()
        {
            return self.bytes(Some(&data.mime_type().to_string()), bytes);
        }
        self.gap(Loss(Cause::Unreadable, "its data URL cannot be decoded"))
    }

    /// A file's content, which may be a URL, base64, or absent.
    pub(crate) fn file_data(self, media_type: Option<&str>, data: &'a Value) -> Vec<Piece> {
        match data {
            Value::Null => self.pointer(),
            Value::String(text) if text.contains(':') => self.url(data),
            _ => self.base64(media_type, data),
        }
    }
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
