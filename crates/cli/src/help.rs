//! The front page of `--help`, with the commands grouped by job.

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
    let heading = command.get_styles().get_header();
    let literal = command.get_styles().get_literal();
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    let listed = Vec::from_iter(JOBS.iter().flat_map(|(_, names)| *names).copied());
    let mut others = Vec::from_iter(command.get_subcommands().map(Command::get_name));
    others.retain(|name| !listed.contains(name));
    for (job, names) in JOBS.iter().copied().chain([("Other", &*others)]) {
        template += &format!("\n{heading}{job}:{heading:#}\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            let about = about.expect("each name above is that of a command");
            template += &format!("  {literal}{name:12}{literal:#} {about}\n");
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}
