//! The front page of `--help`, with the commands grouped by job.

use std::fmt::Write;

use clap::Command;

/// Each job, and its commands in the order that one meets them.
const JOBS: &[(&str, &[&str])] = &[
    (
        "Record",
        &["run", "init", "config", "record", "serve", "add", "label", "seal", "reset-clock"],
    ),
    ("Look", &["ui", "list", "read", "context", "find", "show", "cat", "check"]),
    ("Prove", &["evidence", "prove", "export", "witness", "report", "verify", "keygen"]),
    ("Privacy", &["erase", "erasures", "hold", "readers", "backup", "restore", "keys"]),
    ("The log", &["log"]),
    ("Protocols", &["link", "group", "chain", "sign", "ledger", "arp", "attested"]),
];

pub(crate) fn grouped_by_job(command: Command) -> Command {
    let is_listed = |name: &&str| JOBS.iter().any(|(_, names)| names.contains(name));
    let all = command.get_subcommands().filter(|own| !own.is_hide_set()).map(Command::get_name);
    let others = Vec::from_iter(all.filter(|name| !is_listed(name)));
    let (heading, literal) =
        (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (job, names) in JOBS.iter().copied().chain([("Other", &others[..])]) {
        let mut rows = String::new();
        for own in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = own.get_about().unwrap_or_default();
            _ = writeln!(rows, "  {literal}{:12}{literal:#} {about}", own.get_name());
        }
        if !rows.is_empty() {
            _ = write!(template, "\n{heading}{job}:{heading:#}\n{rows}");
        }
    }
    _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}
