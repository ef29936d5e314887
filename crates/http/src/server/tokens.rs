//! Bearer tokens, and who holds each.

use std::{
    collections::HashMap,
    fmt,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use axum::http::{HeaderMap, StatusCode, header};
use sha2::{Digest, Sha256};

use super::roles::{Holder, Role};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The tokens that a server knows. Only digests are compared, so the time that takes says nothing of a token.
#[derive(Clone, Default)]
pub struct Tokens {
    holders: HashMap<[u8; 32], Holder>,
    files: Vec<PathBuf>,
}

/// Why tokens could not be read. It never quotes one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TokensError {
    /// There are only blank lines and comments.
    #[error("it holds no token; write one a line")]
    Empty,
    /// This line has several words, and they are not a token, a name and a role.
    #[error(
        "line {0} is neither TOKEN nor TOKEN NAME ROLE; the roles are record, metrics, read and erase"
    )]
    BadLine(usize),
    /// This line gives a known token to another holder.
    #[error("line {0} gives a token a second name or role; use one token for each")]
    Repeated(usize),
    /// The file is too long.
    #[error("it is longer than the limit of 1 MiB")]
    TooLong,
    /// The file cannot be read.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Why a request may not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Denied {
    /// It has no token, or an unknown one.
    #[error("send a known token, as `Authorization: Bearer TOKEN`")]
    Unknown,
    /// Its token has another role.
    #[error("this needs the role {needed}, and the token has the role {held}")]
    Role {
        /// The token's role.
        held: Role,
        /// The role that would do.
        needed: Role,
    },
    /// Its token is unknown while a file has a fault, so it may be known once that is mended.
    #[error("the token file must be mended: {0}")]
    Unreadable(TokensError),
}

impl Denied {
    /// 401, 403, or 503 if the sender should try again.
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Unknown => StatusCode::UNAUTHORIZED,
            Self::Role { .. } => StatusCode::FORBIDDEN,
            Self::Unreadable(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// The token in a request's one `Authorization: Bearer` header.
pub fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let mut values = headers.get_all(header::AUTHORIZATION).iter();
    let (scheme, token) = values.next()?.as_bytes().split_at_checked(7)?;
    (scheme.eq_ignore_ascii_case(b"bearer ") && values.next().is_none()).then_some(token)
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}

impl Tokens {
    /// Adds `token` less the whitespace around it. Returns false if it is empty, or another holder has it.
    pub fn add(&mut self, token: &str, holder: Holder) -> bool {
        let token = token.trim();
        !token.is_empty()
            && *self.holders.entry(digest(token.as_bytes())).or_insert(holder.clone()) == holder
    }

    /// Adds each line of `text`, which is `TOKEN NAME ROLE`, or a bare token that may record. Blank lines and
    /// `#` comments are skipped. The error is the first fault, and the lines with none are added all the same.
    pub fn add_lines(&mut self, text: &str) -> Result<(), TokensError> {
        let mut faults = Vec::new();
        let mut is_empty = true;
        for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\r', '\n'])) {
            let line = line.trim();
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            is_empty = false;
            let (token, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            let Some(holder) = Holder::parse(rest) else {
                faults.push(TokensError::BadLine(number));
                continue;
            };
            if !self.add(token, holder) {
                faults.push(TokensError::Repeated(number));
            }
        }
        if is_empty {
            return Err(TokensError::Empty);
        }
        faults.into_iter().next().map_or(Ok(()), Err)
    }

    /// Adds the lines of a file, which is read again for each request. A pipe is read once.
    pub fn add_file(&mut self, path: &Path) -> Result<(), TokensError> {
        let text = read_text(path)?;
        if !path.is_file() {
            return self.add_lines(&text);
        }
        self.clone().add_lines(&text)?;
        self.files.push(path.into());
        Ok(())
    }

    /// Whether none was given. A file that is emptied later lets nobody in, and does not make this true.
    pub fn is_empty(&self) -> bool {
        self.holders.is_empty() && self.files.is_empty()
    }

    /// Who holds `token`, if their role allows what is `needed`.
    pub fn authorize(&self, token: Option<&[u8]>, needed: Role) -> Result<Holder, Denied> {
        let holder = self.holder(token.ok_or(Denied::Unknown)?)?;
        if !holder.role.allows(needed) {
            return Err(Denied::Role { held: holder.role, needed });
        }
        Ok(holder)
    }

    fn holder(&self, token: &[u8]) -> Result<Holder, Denied> {
        let mut current = self.clone();
        let mut denied = Denied::Unknown;
        for path in &self.files {
            if let Err(fault) = read_text(path).and_then(|text| current.add_lines(&text)) {
                denied = Denied::Unreadable(fault);
            }
        }
        current.holders.remove(&digest(token.trim_ascii())).ok_or(denied)
    }
}

fn digest(token: &[u8]) -> [u8; 32] {
    Sha256::digest(token).into()
}

fn read_text(path: &Path) -> Result<String, TokensError> {
    let mut text = String::new();
    encoding::decode(File::open(path)?).take(MAX_FILE_BYTES + 1).read_to_string(&mut text)?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(TokensError::TooLong);
    }
    Ok(text)
}
