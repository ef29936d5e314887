//! Everything that reaches a terminal. Users' text goes out as text, never as control codes.

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
};

use ctxseal_store::Location;
use encoding::{Escaped, is_steering};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};
use tabwriter::TabWriter;

use crate::error::Result;

/// Standard output. Once its reader has gone, the rest is dropped and the exit status stays true.
pub(crate) struct Stdout;

impl Stdout {
    fn unless_closed<T>(result: io::Result<T>, otherwise: T) -> io::Result<T> {
        match result {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(otherwise),
            result => result,
        }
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
    // A database's URL that was given in the wrong place is quoted, but not with its password.
    let mut message = message.to_string();
    for url in urls_given() {
        message = message.replace(&url, &Location::from(&url).to_string());
    }
    let _nowhere_left_to_report = writeln!(io::stderr(), "{}", Escaped(message));
}

/// Whether the person at the terminal answers yes.
pub(crate) fn confirm(question: impl Display) -> bool {
    note(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&&*answer.trim().to_lowercase())
}

/// The arguments that name a database.
pub(crate) fn urls_given() -> impl Iterator<Item = String> {
    let words = std::env::args_os().flat_map(|word| word.into_string());
    words.filter(|word| Location::from(word).folder().is_none())
}

/// Lines for a person, with neighbouring rows aligned in columns.
#[derive(Default)]
pub(crate) struct Report(String);

impl Report {
    pub(crate) fn row(&mut self, cells: &[&dyn Display]) {
        let cells: Vec<_> = cells.iter().map(|cell| Escaped(cell).to_string()).collect();
        self.0.extend([cells.join("\t").trim_end(), "\n"]);
    }

    /// The first row of a table.
    pub(crate) fn heading(&mut self, names: &[&'static str]) {
        self.0.extend([&names.join("\t"), "\n"]);
    }

    pub(crate) fn field(&mut self, name: impl Display, value: impl Display) {
        self.row(&[&name, &value]);
    }

    pub(crate) fn line(&mut self, text: impl Display) {
        self.row(&[&text]);
    }

    /// A row for each member of a JSON object that has a value.
    pub(crate) fn members(&mut self, object: &impl Serialize) {
        for (name, value) in serde_json::json!(object).as_object().into_iter().flatten() {
            if !value.is_null() {
                self.field(name, value.as_str().map_or_else(|| value.to_string(), Into::into));
            }
        }
    }

    pub(crate) fn print(self) -> Result<()> {
        let mut columns = TabWriter::new(BufWriter::new(Stdout)).minwidth(0);
        columns.write_all(self.0.as_bytes())?;
        columns.flush()?;
        Ok(columns.into_inner().map_err(|error| error.to_string())?.flush()?)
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

/// `2 entries, 1 message`: the entries, and each other kind of which there is any.
pub(crate) fn entries_and(entries: usize, others: &[(usize, &str)]) -> String {
    let others = others.iter().filter(|(number, _)| *number > 0);
    let others =
        others.map(|&(number, one)| format!(", {}", count(number, one, &format!("{one}s"))));
    count(entries, "entry", "entries") + &String::from_iter(others)
}

/// JSON writes characters past U+001F raw, so this escapes the steering ones among them too.
/// Those occur only inside strings, and serde_json hands over whole characters.
pub(crate) struct EscapingJson<W>(pub W);

impl<W: Write> Write for EscapingJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|byte| *byte < 0x7f) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for character in str::from_utf8(bytes).map_err(io::Error::other)?.chars() {
            if character >= '\x7f' && is_steering(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))?;
            } else {
                write!(self.0, "{character}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn write_json(
    out: impl Write,
    formatter: impl Formatter,
    value: &impl Serialize,
) -> Result<()> {
    let mut out = EscapingJson(BufWriter::with_capacity(1 << 16, out));
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut out, formatter))?;
    writeln!(out)?;
    Ok(out.flush()?)
}

pub(crate) fn json_line(value: &impl Serialize) -> Result<()> {
    write_json(Stdout, CompactFormatter, value)
}

/// Prints an object whose one member is an array, an item at a time. After an error it stays unclosed,
/// so that no script takes a part for the whole.
pub(crate) fn json_list(
    member: &str,
    items: impl Iterator<Item = Result<impl Serialize>>,
) -> Result<()> {
    let mut items = items.peekable();
    items.next_if(Result::is_err).transpose()?;
    let mut out = EscapingJson(BufWriter::with_capacity(1 << 16, Stdout));
    write!(out, "{{\"{member}\":[")?;
    for (index, item) in items.enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        serde_json::to_writer(&mut out, &item?)?;
    }
    writeln!(out, "]}}")?;
    Ok(out.flush()?)
}
