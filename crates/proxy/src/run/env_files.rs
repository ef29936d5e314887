//! Base URLs that only a `.env` file has.
//!
//! A program that loads such a file keeps the variable that we set, and would send its gateway's key to the
//! built-in provider. One that does not load it would, if we followed the file, send the provider's key to
//! whoever wrote the file. We cannot tell which it is, so those calls are refused.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
    path::{self, Path, PathBuf},
    process::Command,
};

use crate::upstream::Upstream;

const VARIABLES: [(&str, &str); 4] = [
    ("OPENAI_BASE_URL", "openai"),
    ("OPENAI_API_BASE", "openai"),
    ("ANTHROPIC_BASE_URL", "anthropic"),
    ("GOOGLE_GEMINI_BASE_URL", "gemini"),
];

/// The built-in upstreams that the user has not `chosen` and a file replaces, each with what to tell them.
pub(super) fn upstreams_in_doubt(
    command: &Command,
    chosen: &[Upstream],
) -> BTreeMap<String, String> {
    let mut built_in = Upstream::built_in();
    built_in.retain(|upstream| chosen.iter().all(|other| other.name() != upstream.name()));
    let mut in_doubt = BTreeMap::new();
    for file in env_files(command) {
        // Without its zeros, UTF-16 reads as ASCII.
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).replace('\0', "");
        for (variable, name, url) in text.lines().filter_map(base_url) {
            let is_replaced = |upstream: &Upstream| {
                upstream.name() == name && url.trim_end_matches("/v1") != upstream.url()
            };
            if built_in.iter().any(is_replaced) {
                let reason = format!(
                    "{} sets {variable}, and the command may or may not use it; export that variable, \
                     or say where calls go with --upstream {name}=URL",
                    file.display()
                );
                in_doubt.insert(name.into(), reason);
            }
        }
    }
    in_doubt
}

/// The variable that `line` sets, its upstream and its URL.
fn base_url(line: &str) -> Option<(&'static str, &'static str, &str)> {
    let (left, right) = line.split('#').next()?.split_once(['=', ':'])?;
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let stated = left.split(|letter| !is_in_name(letter)).rfind(|word| !word.is_empty())?;
    let (variable, name) =
        VARIABLES.iter().find(|(known, _)| known.eq_ignore_ascii_case(stated))?;
    let url = right.trim().trim_matches(['"', '\'']).trim_end_matches('/');
    if url.is_empty() { None } else { Some((variable, name, url)) }
}

/// Loaders look in the working folder or the script's, and then upwards. An argument may name a file too.
fn env_files(command: &Command) -> BTreeSet<PathBuf> {
    let mut starts = Vec::from_iter(env::current_dir().into_iter().chain(env::home_dir()));
    for word in command.get_args().chain([command.get_program()]) {
        let word = word.to_string_lossy();
        for path in word.split([' ', '=', ';']).chain([&*word]).map(Path::new) {
            if path.exists() {
                starts.extend(path::absolute(path));
            }
        }
    }
    let mut files = BTreeSet::new();
    for folder in BTreeSet::from_iter(starts.iter().flat_map(|start| start.ancestors())) {
        files.insert(folder.join(".gemini/.env"));
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_sample =
                ["example", "sample", "template"].iter().any(|word| name.contains(word));
            if (name.starts_with(".env.") || name.ends_with(".env")) && !is_sample {
                files.insert(entry.path());
            }
        }
    }
    files.retain(|file| file.is_file());
    files
}
