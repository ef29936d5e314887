use encoding::json::{Object, Value};

use crate::{Content, Envelope, Error};

/// Builds the envelope that a source sends. The server assigns the rest.
#[derive(Debug, Clone)]
#[must_use]
pub struct Proposal {
    members: Object,
    provenance: Object,
    content: Content,
}

impl Envelope {
    /// Starts a proposal of `content` to the ARK `ark`.
    pub fn proposal(ark: &str, content: Content) -> Proposal {
        Proposal { members: Object::new(), provenance: Object::new(), content }
            .member("arp", "0")
            .member("ark", ark)
    }
}

impl Proposal {
    /// Sets the facet.
    pub fn facet(self, facet: &str) -> Self {
        self.member("facet", facet)
    }

    /// Sets the kind.
    pub fn kind(self, kind: &str) -> Self {
        self.member("kind", kind)
    }

    /// Sets the authorship.
    pub fn authorship(self, authorship: &str) -> Self {
        self.member("authorship", authorship)
    }

    /// Sets the privacy.
    pub fn privacy(self, privacy: &str) -> Self {
        self.member("privacy", privacy)
    }

    /// Sets the kind of source.
    pub fn source_kind(mut self, source_kind: &str) -> Self {
        self.provenance.insert("source_kind", source_kind);
        self
    }

    /// Sets the source.
    pub fn source_ref(mut self, source_ref: &str) -> Self {
        self.provenance.insert("source_ref", source_ref);
        self
    }

    /// Sets any other top-level member, except `content` and `provenance`.
    pub fn member(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.members.insert(key, value);
        self
    }

    /// The envelope, with its `content_sha256`.
    pub fn build(mut self) -> Result<Envelope, Error> {
        self.provenance.insert("content_sha256", self.content.hash()?);
        self.members.insert("provenance", self.provenance);
        self.members.insert("content", self.content.0);
        Value::from(self.members).try_into()
    }
}
