//! The server's TOML file.

use std::{
    collections::BTreeMap,
    fmt,
    fs::File,
    io::{self, Read},
    net::{Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{About, Error};

/// The longest source, key, token or configuration.
const MAX_FILE_LENGTH: u64 = 64 << 20;

/// A server's configuration. Its paths are relative to its own folder.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The address to listen on; `127.0.0.1:8750` by default.
    #[serde(default = "loopback")]
    pub listen: SocketAddr,
    pub(crate) issuer: String,
    pub(crate) key: Option<PathBuf>,
    #[serde(default)]
    pub(crate) ephemeral_key: bool,
    pub(crate) extension: Option<String>,
    #[serde(default)]
    pub(crate) allowed_hosts: Vec<String>,
    #[serde(default)]
    pub(crate) allowed_origins: Vec<String>,
    #[serde(default = "body_limit")]
    pub(crate) max_body_bytes: usize,
    #[serde(rename = "source")]
    pub(crate) sources: Vec<SourceConfig>,
    #[serde(rename = "audience")]
    pub(crate) audiences: BTreeMap<String, AudienceConfig>,
}

fn loopback() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 8750).into()
}

fn body_limit() -> usize {
    64 << 10
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceConfig {
    pub name: String,
    pub file: PathBuf,
    #[serde(default)]
    pub pointer: String,
}

impl fmt::Display for SourceConfig {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "source {} ({})", self.name, self.file.display())
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AudienceConfig {
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub tools: Vec<Tool>,
    pub anonymous: bool,
    pub token_env: Option<String>,
    pub token_file: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tool {
    GetContext,
    ListSources,
}

impl Config {
    /// Reads the configuration at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = read_text(path).about(path.display())?;
        let mut config: Self =
            toml::from_str(&text).map_err(|error| unquoted(&error, &text, path))?;
        let sources = config.sources.iter_mut().map(|source| &mut source.file);
        let tokens =
            config.audiences.values_mut().filter_map(|audience| audience.token_file.as_mut());
        for file in sources.chain(tokens).chain(&mut config.key) {
            *file = path.with_file_name("").join(&file);
        }
        Ok(config)
    }
}

/// The parser's report without what it quotes of the file, where someone may have pasted a token.
fn unquoted(error: &toml::de::Error, text: &str, path: &Path) -> Error {
    let before = text.bytes().take(error.span().map_or(0, |span| span.start));
    let index = before.filter(|byte| *byte == b'\n').count();
    let cause = match error.message().rsplit_once("\", expected ") {
        Some((_, expected)) => format!("expected {expected}"),
        None if text.lines().nth(index).is_some_and(|line| line.contains('\\')) => {
            format!("{}; write a path with backslashes in single quotes", error.message())
        }
        None => error.message().into(),
    };
    Error::new(format_args!("{}: line {}", path.display(), index + 1), cause)
}

pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    String::from_utf8(read_bytes(path)?)
        .or(Err(io::Error::other("it is not UTF-8; save it as that")))
}

/// A file's bytes, as UTF-8 if a byte-order mark names another encoding.
pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encoding::decode(File::open(path)?).take(MAX_FILE_LENGTH + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_LENGTH {
        Err(io::Error::other("it is longer than the limit of 64 MiB"))
    } else {
        Ok(bytes)
    }
}
