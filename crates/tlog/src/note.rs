//! Signed notes (c2sp.org/signed-note): a text, an empty line, and one signature a line.

use std::{fmt, str::FromStr};

use ed25519_dalek::{Signer as _, SigningKey};

use crate::{
    key::{Key, Kind},
    text::{FormatError, base64, from_base64, require},
    untrusted::Untrusted,
};

const MAX_LENGTH: usize = 1 << 20;
const MAX_SIGNATURES: usize = 100;

/// One line, `— name base64(key id ‖ signature)`, not yet checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    name: String,
    id: u32,
    pub(crate) bytes: Vec<u8>,
}

impl Signature {
    pub(crate) fn new(key: &Key, bytes: Vec<u8>) -> Self {
        Self { name: key.name().into(), id: key.id, bytes }
    }

    /// The name of the key that it claims to be by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it claims to be by `key`.
    pub fn names(&self, key: &Key) -> bool {
        self.id == key.id && self.name == key.name()
    }

    pub(crate) fn shares_a_key_with(&self, other: &Self) -> bool {
        self.id == other.id && self.name == other.name
    }

    /// Reads one or more lines, each with its newline.
    pub(crate) fn lines(text: &str) -> Result<Vec<Self>, FormatError> {
        let line = |line: &str| {
            let (name, encoded) = line.strip_prefix("— ")?.strip_suffix('\n')?.split_once(' ')?;
            Key::check_name(name).ok()?;
            let decoded = from_base64(encoded)?;
            let (id, bytes) = decoded.split_first_chunk().filter(|(_, bytes)| !bytes.is_empty())?;
            Some(Self { name: name.into(), id: u32::from_be_bytes(*id), bytes: bytes.into() })
        };
        let all: Option<Vec<_>> = text.split_inclusive('\n').map(line).collect();
        let all =
            all.ok_or(FormatError("a signature line is not an em dash, a name and base64"))?;
        require(!all.is_empty(), "there is no signature")?;
        require(all.len() <= MAX_SIGNATURES, "there are more than 100 signatures").map(|()| all)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "— {} {}",
            self.name,
            base64([&self.id.to_be_bytes()[..], &self.bytes].concat())
        )
    }
}

/// A text and its signatures, not yet checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub(crate) text: String,
    pub(crate) signatures: Vec<Signature>,
}

impl Note {
    /// What is signed, with its last newline.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Every signature line.
    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    /// Checks that `key` signed the text. Lines of other keys are ignored.
    pub fn verify(&self, key: &Key) -> Result<(), Untrusted> {
        let mut lines = self.signatures.iter().filter(|line| line.names(key)).peekable();
        if key.kind != Kind::Note || lines.peek().is_none() {
            return Err(Untrusted::UnknownLog);
        }
        let is_signed = lines.all(|line| key.signed(self.text.as_bytes(), &line.bytes));
        if is_signed { Ok(()) } else { Err(Untrusted::BadSignature(key.name().into())) }
    }
}

impl FromStr for Note {
    type Err = FormatError;

    fn from_str(note: &str) -> Result<Self, FormatError> {
        require(note.len() <= MAX_LENGTH, "the note is longer than the limit of 1 MiB")?;
        require(
            !note.contains(|c| c < ' ' && c != '\n'),
            "the note holds a control character, such as a carriage return",
        )?;
        let (text, signatures) = note.rsplit_once("\n\n").ok_or(FormatError(
            "not a signed note, which is a text, an empty line and signatures",
        ))?;
        Ok(Self { text: format!("{text}\n"), signatures: Signature::lines(signatures)? })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.text)?;
        for signature in &self.signatures {
            signature.fmt(f)?;
        }
        Ok(())
    }
}

/// A log's private key, under its origin.
#[derive(Debug, Clone)]
pub struct Signer {
    key: Key,
    secret: SigningKey,
}

impl Signer {
    /// The signer of the log whose origin is `origin`.
    pub fn new(origin: &str, secret: SigningKey) -> Result<Self, FormatError> {
        Ok(Self { key: Key::of_log(origin, secret.verifying_key())?, secret })
    }

    /// The key that verifies what it signs.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// `Ed25519(secret, text)`. The text ends with a newline.
    pub fn sign(&self, text: String) -> Note {
        let signature =
            Signature::new(&self.key, self.secret.sign(text.as_bytes()).to_bytes().into());
        Note { text, signatures: vec![signature] }
    }
}
