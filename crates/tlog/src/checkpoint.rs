//! Checkpoints (c2sp.org/tlog-checkpoint): a note of the origin, the size and the root.

use std::{fmt, str::FromStr};

use crate::{
    FormatError, Key, Note, Signature, Signer,
    rfc6962::Head,
    text::{base64, decimal, hash, require},
};

/// What a log says of itself at one size. [`Policy::verify`](crate::Policy::verify) checks it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    origin: String,
    head: Head,
    note: Note,
}

impl Checkpoint {
    /// Signs `origin ‖ "\n" ‖ decimal(size) ‖ "\n" ‖ base64(root) ‖ "\n"`.
    ///
    /// A log must never sign two heads of which neither extends the other.
    pub fn sign(head: Head, log: &Signer) -> Self {
        let origin = log.key().name();
        let note = log.sign(format!("{origin}\n{}\n{}\n", head.size, base64(head.root.0)));
        Self { origin: origin.into(), head, note }
    }

    /// Reads one that a person kept, whose line ends and outer spaces an editor may have changed.
    pub fn from_saved(text: &str) -> Result<Self, FormatError> {
        String::from_iter(text.trim().lines().flat_map(|line| [line.trim(), "\n"])).parse()
    }

    /// The log that it claims to be of.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The size and the root.
    pub fn head(&self) -> Head {
        self.head
    }

    /// Its text and signatures.
    pub fn note(&self) -> &Note {
        &self.note
    }

    /// Whether the log that has this key signed it, under whichever origin the log had then.
    pub fn is_signed_by(&self, log: &Key) -> bool {
        let key = Key::new(&self.origin, log.kind, log.public());
        key.is_ok_and(|key| self.note.verify(&key).is_ok())
    }

    /// Adds a signature, in place of any earlier one by the same key.
    pub fn add(&mut self, signature: Signature) {
        self.note.signatures.retain(|earlier| !earlier.shares_a_key_with(&signature));
        self.note.signatures.push(signature);
    }
}

impl FromStr for Checkpoint {
    type Err = FormatError;

    fn from_str(text: &str) -> Result<Self, FormatError> {
        let note: Note = text.parse()?;
        require(!note.text.lines().any(str::is_empty), "the checkpoint's text has an empty line")?;
        // Any further lines are extensions, which are signed and otherwise ignored.
        let [origin, size, root] = Vec::from_iter(note.text.lines().take(3))[..] else {
            return Err(FormatError("not a checkpoint, which has an origin, a size and a root"));
        };
        let head = Head {
            size: decimal(size)
                .ok_or(FormatError("the checkpoint's size is not a plain number"))?,
            root: hash(root).ok_or(FormatError("the checkpoint's root is not a hash in base64"))?,
        };
        Ok(Self { origin: origin.into(), head, note })
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.note.fmt(f)
    }
}

merkle::encoding::serde_as_text!(Checkpoint);
