//! Everything that reaches a terminal or a file. Users' text goes out as text, never as control codes.

use std::{
    fmt::Display,
    fs::OpenOptions,
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use encoding::{Escaped, is_steering};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};
use tabwriter::TabWriter;

use crate::input::Input;

/// Standard output. Once its reader has gone, the rest is dropped and the exit status stays true.
pub(crate) struct Stdout;

impl Stdout {
    fn unless_closed<T>(result: io::Result<T>, otherwise: T) -> io::Result<T> {
        result.or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Ok(otherwise) } else { Err(error) }
        })
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Self::unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Self::unless_closed(io::stdout().flush(), ())
    }
}

/// Writes a line to standard error.
pub(crate) fn note(message: impl Display) {
    let _nowhere_left_to_report = writeln!(io::stderr(), "{}", Escaped(message));
}

/// Lines for a person, with neighbouring rows aligned in columns.
#[derive(Default)]
pub(crate) struct Report(String);

impl Report {
    pub(crate) fn row(&mut self, cells: &[&dyn Display]) {
        let cells: Vec<_> = cells.iter().map(|cell| Escaped(cell).to_string()).collect();
        self.0.extend([cells.join("\t").trim_end(), "\n"]);
    }

    pub(crate) fn line(&mut self, text: impl Display) {
        self.row(&[&text]);
    }

    /// A row for each member of a JSON object that has a value.
    pub(crate) fn members(&mut self, object: &impl Serialize) {
        for (name, value) in serde_json::json!(object)
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            self.row(&[name, &value.as_str().map_or_else(|| value.to_string(), Into::into)]);
        }
    }

    pub(crate) fn print(self) -> Result<()> {
        let mut columns = TabWriter::new(BufWriter::new(Stdout)).minwidth(0);
        columns.write_all(self.0.as_bytes())?;
        columns.flush()?;
        Ok(columns.into_inner()?.flush()?)
    }
}

/// `value`, or a dash where there is none.
pub(crate) fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

/// `1 entry`, `2 entries`.
pub(crate) fn count(count: impl TryInto<u64>, one: &str, many: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {}", if count == 1 { one } else { many })
}

/// JSON writes characters past U+001F raw, so this escapes the steering ones among them too.
/// Those occur only inside strings, and serde_json hands over whole characters.
struct EscapingJson<W>(W);

impl<W: Write> Write for EscapingJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|byte| *byte < 0x7f) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for character in str::from_utf8(bytes).map_err(io::Error::other)?.chars() {
            match character >= '\x7f' && is_steering(character) {
                true => write!(self.0, "\\u{:04x}", u32::from(character))?,
                false => write!(self.0, "{character}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn write_json(out: impl Write, formatter: impl Formatter, value: &impl Serialize) -> Result<()> {
    let mut out = EscapingJson(BufWriter::with_capacity(1 << 16, out));
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, formatter))?;
    writeln!(out)?;
    Ok(out.flush()?)
}

pub(crate) fn json_line(value: &impl Serialize) -> Result<()> {
    write_json(Stdout, CompactFormatter, value)
}

/// Where a document goes.
#[derive(clap::Args)]
pub(crate) struct Output {
    /// Write the document to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    pub(crate) fn to(file: PathBuf) -> Self {
        Self { output: Some(file) }
    }

    pub(crate) fn file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| path.as_os_str() != "-")
    }

    /// Refuses to write over one of `inputs`.
    pub(crate) fn apart_from(&self, inputs: &[&Input]) -> Result<&Self> {
        let target = self.file().and_then(|file| file.canonicalize().ok());
        for input in inputs.iter().filter(|_| target.is_some()) {
            let source = input.path().and_then(|path| path.canonicalize().ok());
            anyhow::ensure!(
                source != target,
                "{input}: it is an input, so the output cannot go there"
            );
        }
        Ok(self)
    }

    /// Has `write` fill the file or standard output. A new file that is `secret` is owner-only.
    pub(crate) fn write(
        &self,
        secret: bool,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let Some(path) = self.file() else {
            return write(&mut Stdout).and_then(|()| Ok(Stdout.flush()?));
        };
        let is_the_store =
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("ctxseal.db"));
        anyhow::ensure!(
            !is_the_store,
            "{}: that name belongs to a store's own files",
            path.display()
        );
        let file = new_file(secret).create(true).truncate(true).open(path);
        file.map_err(Into::into)
            .and_then(|mut file| write(&mut file))
            .with_context(|| path.display().to_string())
    }

    /// Writes text that is JSON already.
    pub(crate) fn json_text(&self, secret: bool, text: &str) -> Result<()> {
        self.write(secret, |out| {
            let mut out = EscapingJson(BufWriter::new(out));
            writeln!(out, "{}", text.trim_end())?;
            Ok(out.flush()?)
        })
    }

    pub(crate) fn document(&self, secret: bool, document: &impl Serialize) -> Result<()> {
        self.write(secret, |out| write_json(out, PrettyFormatter::new(), document))
    }
}

pub(crate) fn new_file(secret: bool) -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if secret { 0o600 } else { 0o666 });
    options.write(true);
    options
}
