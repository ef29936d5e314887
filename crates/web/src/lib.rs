#![doc = include_str!("../README.md")]

#[cfg(any(target_family = "wasm", clippy))]
mod boundary;

use std::{fmt::Display, io::Read, str::FromStr};

use ctxseal_verifier::{Digest, Expectations, Policy, PublicKey, Report, Timestamp, report};
use encoding::json::{self, ErrorKind};
use serde::Deserialize;
use serde_json::json;

/// What the reader gave.
#[derive(Deserialize)]
struct Request {
    now: Timestamp,
    /// As typed, with spaces or commas between.
    roots: String,
    files: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    role: Role,
    name: String,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Role {
    Document,
    Key,
    Policy,
    Content,
}

/// Verifies the document among `files`, which `request` labels in their order.
///
/// The answer is JSON: `verdict`, `title` and `html`, or else `problem` if a root, key or policy is unusable.
pub fn answer(request: &str, files: &[Vec<u8>]) -> String {
    match check(request, files) {
        Ok(report) => {
            let (title, html) = report.for_its_reader();
            json!({"verdict": report.verdict(), "title": title, "html": html})
        }
        Err(problem) => json!({"problem": problem}),
    }
    .to_string()
}

fn check(request: &str, files: &[Vec<u8>]) -> Result<Report, String> {
    let request: Request = json::from_str(request).map_err(|error| error.to_string())?;
    let with = |role| request.files.iter().zip(files).filter(move |(label, _)| label.role == role);

    let words = request
        .roots
        .split(|c: char| c.is_whitespace() || c == ',')
        .filter(|word| !word.is_empty());
    let roots: Result<Vec<Digest>, _> = words.map(str::parse).collect();
    let mut expectations =
        Expectations::new().roots(roots.map_err(|error| format!("The root: {error}."))?);
    for key in with(Role::Key) {
        expectations = expectations.key(parsed::<PublicKey>(key)?);
    }
    let policy = with(Role::Policy).next().map(parsed::<Policy>).transpose()?;
    expectations = policy.iter().fold(expectations, Expectations::policy);
    expectations = with(Role::Content).fold(expectations, |own, (_, bytes)| own.content(bytes));

    let (label, bytes) = with(Role::Document).next().ok_or("Choose a file to check.")?;
    let checked = text(bytes)
        .and_then(|text| report(&text, &expectations).map_err(|error| error.to_string()));
    Ok(checked.unwrap_or_else(Report::unreadable).of_file(&label.name, request.now))
}

fn parsed<T: FromStr<Err: Display>>((label, bytes): (&Label, &Vec<u8>)) -> Result<T, String> {
    let value =
        text(bytes).and_then(|text| text.parse().map_err(|error: T::Err| error.to_string()));
    value.map_err(|error| format!("{}: {error}.", label.name))
}

fn text(bytes: &[u8]) -> Result<String, String> {
    let mut text = String::with_capacity(bytes.len());
    match encoding::decode(bytes).read_to_string(&mut text) {
        Ok(_) => Ok(text),
        Err(_) => Err(json::Error::from(ErrorKind::NotUtf8).to_string()),
    }
}
