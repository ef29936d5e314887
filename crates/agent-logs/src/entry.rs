//! How something that an agent was given becomes an entry or a declared gap.

use astp_context::{Digest, EntryType, Provision, Text};
use data_url::{DataUrl, DataUrlError::NotADataUrl, forgiving_base64};
use encoding::{canonical, json::Value};

use crate::{Body, Content, sink::Sink, value::is_present};

/// What an entry is, and where it came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin<'a> {
    pub entry_type: EntryType,
    pub source: Option<&'a str>,
    pub title: Option<&'a str>,
    pub version: Option<Digest>,
}

impl<'a> Origin<'a> {
    pub(crate) const ATTACHMENT: Self = Self::of(EntryType::Attachment);
    pub(crate) const EXTERNAL: Self = Self::of(EntryType::External);
    pub(crate) const RETRIEVAL: Self = Self::of(EntryType::Retrieval);
    pub(crate) const TOOL_OUTPUT: Self = Self::of(EntryType::ToolOutput);

    const fn of(entry_type: EntryType) -> Self {
        Self { entry_type, source: None, title: None, version: None }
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
        match self.entry_type {
            EntryType::External => Self { entry_type: EntryType::Attachment, ..self },
            _ => self,
        }
    }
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
    (is_name && TYPES.iter().any(|own| own.eq_ignore_ascii_case(top))).then(|| essence.into())
}

impl Sink {
    pub(crate) fn provision(&self, origin: Origin, stated_type: Option<&str>) -> Provision {
        let mut provision = Provision::new(origin.entry_type, self.agent());
        provision.provided_at = self.time;
        provision.source_ref = origin.source.map(Text::from);
        provision.title = origin.title.map(|title| title[..title.floor_char_boundary(200)].into());
        provision.source_version_hash = origin.version;
        provision.pii_classification = self.options.classification;
        provision.media_type = stated_type.and_then(media_type);
        provision
    }

    pub(crate) fn bytes(
        &mut self,
        origin: Origin,
        media_type: Option<&str>,
        bytes: impl Into<Vec<u8>>,
    ) {
        let provision = self.provision(origin, media_type);
        self.push(Body::Given { provision, content: Content::Bytes(bytes.into()) });
    }

    /// Declares a gap, after a warning that says why.
    pub(crate) fn gap(&mut self, origin: Origin, why: &str) {
        self.incomplete(self.provision(origin, None), why);
    }

    pub(crate) fn incomplete(&mut self, provision: Provision, why: &str) {
        self.warn(format_args!("one {} entry is declared incomplete: {why}", provision.entry_type));
        self.push(Body::Given { provision, content: Content::Incomplete });
    }

    /// Content that the log only points to.
    pub(crate) fn pointer(&mut self, origin: Origin) {
        self.gap(origin, "the log only points to its content");
    }

    /// A string as its UTF-8, nothing as no bytes, and anything structured as JCS.
    pub(crate) fn value(&mut self, origin: Origin, value: &Value) {
        self.typed_value(origin, None, value);
    }

    /// A value that may be absent.
    pub(crate) fn optional(&mut self, origin: Origin, value: &Value) {
        if is_present(value) && value.as_str() != Some("") {
            self.value(origin, value);
        }
    }

    pub(crate) fn typed_value(&mut self, origin: Origin, media_type: Option<&str>, value: &Value) {
        match value {
            Value::Null => self.bytes(origin, Some("text/plain"), ""),
            Value::String(text) => {
                self.bytes(origin, media_type.or(Some("text/plain")), text.as_str())
            }
            _ => match self.jcs(value) {
                Ok(text) => self.bytes(origin, Some("application/json"), text),
                Err(why) => self.gap(origin, &why),
            },
        }
    }

    /// Base64 as its decoded bytes.
    pub(crate) fn base64(&mut self, origin: Origin, media_type: Option<&str>, data: &Value) {
        match data.as_str().and_then(|data| forgiving_base64::decode_to_vec(data.as_bytes()).ok()) {
            Some(bytes) => self.bytes(origin, media_type, bytes),
            None => {
                self.incomplete(self.provision(origin, media_type), "its base64 cannot be decoded")
            }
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
            None => self.gap(origin, "its data URL cannot be decoded"),
        }
    }

    /// A file's content, which may be a URL, base64, or absent.
    pub(crate) fn file_data(&mut self, origin: Origin, media_type: Option<&str>, data: &Value) {
        match data {
            Value::Null => self.pointer(origin),
            Value::String(text) if text.contains(':') => self.url(origin, data),
            _ => self.base64(origin, media_type, data),
        }
    }

    pub(crate) fn jcs(&mut self, value: &Value) -> Result<String, String> {
        let text = canonical::jcs(value).map_err(|error| error.kind().to_string())?;
        if value.is_rounded_by_jcs() {
            self.warn("an integer beyond 2^53 is rounded, as RFC 8785 requires");
        }
        Ok(text)
    }

    /// Remembers a call's tool, whose name becomes the title of its result.
    pub(crate) fn note_call(&mut self, id: &Value, tool: &Value) {
        // Calls that are never answered must not fill the memory. Only titles are lost.
        if self.tool_names.len() >= 1 << 14 {
            self.tool_names.clear();
        }
        if let (Some(id), Some(tool)) = (id.as_str(), tool.as_str()) {
            self.tool_names.insert(self.fingerprint((self.current, id)), tool.into());
        }
    }

    /// The tool that the call `id` named.
    pub(crate) fn answered_tool(&mut self, id: &Value) -> Option<String> {
        let key = self.fingerprint((self.current, id.as_str()?));
        self.tool_names.remove(&key)
    }
}
