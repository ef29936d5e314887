//! What the reader of a document brings to it.

use std::{num::NonZeroUsize, path::Path, time::Duration};

use attested_context::{PublicKey, Timestamp};
use encoding::Digest;

use crate::{ExportedLog, Policy, TimeRoots, content::Content};

/// What the verifier brings to a document. Each expectation that a document cannot meet fails it.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Expectations<'a> {
    pub(crate) roots: Vec<Digest>,
    pub(crate) content: Option<Content<'a>>,
    pub(crate) explain: bool,
    pub(crate) keys: Vec<PublicKey>,
    /// What the reader calls some of those keys.
    pub(crate) key_names: Vec<(PublicKey, String)>,
    pub(crate) witnesses: Option<NonZeroUsize>,
    pub(crate) freshness: Option<(Duration, Timestamp)>,
    pub(crate) policy: Option<&'a Policy>,
    pub(crate) log: Option<&'a ExportedLog>,
    pub(crate) time_roots: Option<&'a TimeRoots>,
    pub(crate) takes_any_time_root: bool,
    pub(crate) extension_id: Option<&'a str>,
    pub(crate) file_name: Option<&'a str>,
}

impl<'a> Expectations<'a> {
    /// None: the document need only be intact.
    pub fn new() -> Self {
        Self::default()
    }

    /// The document was saved under this name, by which a browser must not show it as something else.
    pub fn file_name(self, name: &'a str) -> Self {
        Self { file_name: Some(name), ..self }
    }

    /// The document, or each episode of an evidence page, must reach one of these roots, which you got
    /// from somewhere you trust.
    pub fn roots(self, roots: impl IntoIterator<Item = Digest>) -> Self {
        Self { roots: roots.into_iter().collect(), ..self }
    }

    /// The document must be signed under this key, or another given the same way: an attested
    /// result by its issuer, and a sealed episode by a witness.
    pub fn key(mut self, key: PublicKey) -> Self {
        self.keys.push(key);
        self
    }

    /// As [`Self::key`], with the name by which a report is to call it, such as its file's.
    pub fn named_key(mut self, key: PublicKey, name: &str) -> Self {
        self.key_names.push((key.clone(), name.into()));
        self.key(key)
    }

    /// A sealed episode must have this many distinct witnesses under the keys given (ASTP G-11).
    pub fn witnesses(self, count: NonZeroUsize) -> Self {
        Self { witnesses: Some(count), ..self }
    }

    /// The document's seal, and each erasure that it shows, must be in a log that meets this policy.
    pub fn policy(self, policy: &'a Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// This log must hold the document's seal, and no erasure that the document hides.
    pub fn log(self, log: &'a ExportedLog) -> Self {
        Self { log: Some(log), ..self }
    }

    /// Time stamps count under these roots, and not only under the pinned ones.
    pub fn time_roots(self, roots: &'a TimeRoots) -> Self {
        Self { time_roots: Some(roots), ..self }
    }

    /// Time stamps count whoever made them, to show what the sender of a page claims.
    #[cfg(feature = "report")]
    pub(crate) fn any_time_root(self) -> Self {
        Self { takes_any_time_root: true, ..self }
    }

    /// The roots that a time stamp must be under, unless any will do.
    pub(crate) fn trusted_time_roots(&self) -> Option<&TimeRoots> {
        if self.takes_any_time_root {
            None
        } else {
            Some(self.time_roots.unwrap_or(TimeRoots::pinned()))
        }
    }

    /// An attested result must have been signed, under a key given, within `max_age` of `now`.
    pub fn max_age(self, max_age: Duration, now: Timestamp) -> Self {
        Self { freshness: Some((max_age, now)), ..self }
    }

    /// Looks for attestations under this extension id.
    pub fn extension_id(self, extension_id: &'a str) -> Self {
        Self { extension_id: Some(extension_id), ..self }
    }

    pub(crate) fn extension(&self) -> &str {
        self.extension_id.unwrap_or(attested_context::DEFAULT_EXTENSION_ID)
    }

    /// These bytes must be those of an entry, a message, a segment or a signal.
    pub fn content(self, bytes: &'a [u8]) -> Self {
        Self { content: Some(Content::Bytes(bytes)), ..self }
    }

    /// As [`Self::content`], streamed from a regular file.
    pub fn content_file(self, path: &'a Path) -> Self {
        Self { content: Some(Content::File(path)), ..self }
    }

    /// Whether the verdict should list the hashes from content to root.
    pub fn explain(self, explain: bool) -> Self {
        Self { explain, ..self }
    }
}
