#![doc = include_str!("../README.md")]

#[cfg(any(target_family = "wasm", clippy))]
mod boundary;
mod role;

use std::{error::Error, io::Read};

use ctxseal_verifier::{
    Digest, Expectations, Policy, Report, TimeRoots, Timestamp, parse_roots, report,
};
use encoding::json::{self, ErrorKind};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::role::Role;

#[derive(Deserialize)]
struct Request {
    now: Timestamp,
    /// Oldest first.
    given: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
    #[serde(default)]
    is_pasted: bool,
    /// What an earlier answer took it for.
    role: Option<Role>,
}

/// One thing that the reader gave, as it was understood.
#[derive(Serialize)]
struct Given<'a> {
    #[serde(skip)]
    name: &'a str,
    #[serde(skip)]
    bytes: &'a [u8],
    #[serde(skip)]
    text: Option<String>,
    role: Role,
    is_replaced: bool,
    /// The roots in it, so that each can be listed and removed alone.
    roots: Vec<Digest>,
    problem: Option<String>,
}

/// Verifies the document among `files`, which `request` labels in their order, against the others.
///
/// The answer is JSON. `given` says what each file was taken for. If there is a document, and no file
/// has a `problem`, it also has `verdict`, `title` and `html`.
pub fn answer(request: &str, files: &[Vec<u8>]) -> String {
    let request: Request = match json::from_str(request) {
        Ok(request) => request,
        Err(error) => return json!({"problem": error.to_string()}).to_string(),
    };
    let mut given = understand(&request.given, files);
    let report = check(&mut given, request.now);
    let mut answer = json!({"given": given});
    if let Some(report) = report {
        let (title, html) = report.for_its_reader();
        answer["verdict"] = json!(report.verdict());
        answer["title"] = title.into();
        answer["html"] = html.into();
    }
    answer.to_string()
}

fn understand<'a>(labels: &'a [Label], files: &'a [Vec<u8>]) -> Vec<Given<'a>> {
    let texts = Vec::from_iter(files.iter().map(|bytes| text(bytes)));
    let mut roles = Vec::new();
    for ((label, bytes), text) in labels.iter().zip(files).zip(&texts) {
        roles.push(label.role.or_else(|| Role::of(bytes, text.as_deref(), label.is_pasted)));
    }
    let otherwise = if roles.contains(&Some(Role::Document)) { Role::Copy } else { Role::NoProof };

    let mut all = Vec::<Given>::new();
    for (((label, bytes), text), role) in labels.iter().zip(files).zip(texts).zip(roles) {
        let role = role.unwrap_or(otherwise);
        for earlier in &mut all {
            earlier.is_replaced |= role.replaces(earlier.role);
        }
        let name = &label.name;
        all.push(Given {
            name,
            bytes,
            text,
            role,
            is_replaced: false,
            roots: Vec::new(),
            problem: None,
        });
    }
    all
}

/// What the reader brought beside the document.
#[derive(Default)]
struct Brought<'a> {
    expectations: Expectations<'a>,
    roots: Vec<Digest>,
    policy: Option<Policy>,
    time_roots: Option<TimeRoots>,
}

impl<'a> Brought<'a> {
    fn add(&mut self, given: &mut Given<'a>) -> Result<(), Box<dyn Error>> {
        let text = given.text.as_deref().unwrap_or_default();
        match given.role {
            Role::Root => {
                given.roots = parse_roots(text)?;
                self.roots.extend(&given.roots);
            }
            Role::Key => {
                self.expectations = self.expectations.clone().named_key(text.parse()?, given.name)
            }
            Role::Policy => self.policy = Some(text.parse()?),
            Role::TimeRoot => {
                let roots = self.time_roots.get_or_insert_with(|| TimeRoots::pinned().clone());
                roots.add(given.text.as_ref().map_or(given.bytes, String::as_bytes))?;
            }
            Role::Copy => self.expectations = self.expectations.clone().content(given.bytes),
            Role::Document | Role::NoProof => {}
        }
        Ok(())
    }
}

/// No check goes ahead without something that the reader meant it to use.
fn check(all: &mut [Given], now: Timestamp) -> Option<Report> {
    let mut brought = Brought::default();
    for given in all.iter_mut().filter(|given| !given.is_replaced) {
        given.problem = brought.add(given).err().map(|error| error.to_string());
    }
    if all.iter().any(|given| given.problem.is_some()) {
        return None;
    }

    let document =
        all.iter().rfind(|given| matches!(given.role, Role::Document | Role::NoProof))?;
    let mut expectations = brought.expectations.roots(brought.roots).file_name(document.name);
    if let Some(policy) = &brought.policy {
        expectations = expectations.policy(policy);
    }
    if let Some(roots) = &brought.time_roots {
        expectations = expectations.time_roots(roots);
    }
    let checked = match &document.text {
        Some(text) => report(text, &expectations),
        None => Err(json::Error::from(ErrorKind::NotUtf8).into()),
    };
    Some(checked.unwrap_or_else(Report::unreadable).of_file(document.name, now))
}

fn text(bytes: &[u8]) -> Option<String> {
    let mut text = String::with_capacity(bytes.len());
    encoding::decode(bytes).read_to_string(&mut text).ok()?;
    Some(text)
}
