//! Codex takes its base URL from an option or its file, and from no variable.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use super::base_urls::BaseUrls;
use crate::error::Error;

const KEY: &str = "openai_base_url";
/// These run the program that their first plain argument names.
const LAUNCHERS: [&str; 3] = ["npx", "bunx", "pnpx"];

/// `arguments`, with the option that points Codex at the proxy if the command is Codex.
pub(super) fn with_base_url(
    program: &OsStr,
    mut arguments: Vec<OsString>,
    base_urls: &mut BaseUrls,
    openai_url: String,
) -> Result<Vec<OsString>, Error> {
    let Some(first) = first_argument_of_codex(program, &arguments) else { return Ok(arguments) };
    for word in arguments.split_off(first) {
        match joined_setting(&word) {
            Some(setting) => arguments.extend([OsString::from("-c"), setting]),
            None => arguments.push(word),
        }
    }
    let is_option = |word: &OsString| ["-c", "--config"].iter().any(|option| word == option);
    let typed = (first + 1..arguments.len()).rev().find_map(|index| {
        let value = arguments[index].to_str()?.strip_prefix(KEY)?.trim_start().strip_prefix('=')?;
        let value = value.trim().trim_matches(['"', '\'']).to_string();
        if is_option(&arguments[index - 1]) { Some((index, value)) } else { None }
    });
    let before = typed.as_ref().map(|(_, value)| value.clone()).or_else(url_in_its_file);
    let url = match before {
        Some(before) if !base_urls.is_given("openai") => {
            base_urls.take_over("codex", Some(("Codex's openai_base_url", before)))?
        }
        _ => openai_url,
    };
    let setting = OsString::from(format!("{KEY}={url}"));
    match typed {
        Some((index, _)) => arguments[index] = setting,
        None => drop(arguments.splice(first..first, ["-c".into(), setting])),
    }
    Ok(arguments)
}

/// The base URL's setting, if `word` has it and the option in one.
fn joined_setting(word: &OsStr) -> Option<OsString> {
    let word = word.to_str()?;
    let setting =
        ["--config=", "-c=", "-c"].into_iter().find_map(|option| word.strip_prefix(option))?;
    setting.starts_with(KEY).then(|| OsString::from(setting))
}

fn first_argument_of_codex(program: &OsStr, arguments: &[OsString]) -> Option<usize> {
    if name(program) == Some("codex") {
        return Some(0);
    }
    let package = arguments.iter().position(|word| !word.as_encoded_bytes().starts_with(b"-"))?;
    let is_codex =
        LAUNCHERS.contains(&name(program)?) && name(&arguments[package]) == Some("codex");
    is_codex.then_some(package + 1)
}

/// `codex`, for `/usr/bin/codex`, `codex.exe` and `@openai/codex@latest`.
fn name(word: &OsStr) -> Option<&str> {
    Path::new(word).file_name()?.to_str()?.split(['.', '@']).next()
}

fn url_in_its_file() -> Option<String> {
    let folder = env::var_os("CODEX_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".codex")))?;
    let settings: toml::Table =
        fs::read_to_string(folder.join("config.toml")).ok()?.parse().ok()?;
    Some(settings.get(KEY)?.as_str()?.into())
}
