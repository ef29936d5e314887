//! `group`: memberships and declarations.

use std::collections::BTreeMap;

use astp_links::{
    Act, Capability, Change, Declaration, Membership, NewMembership, Role, Violation, proofs,
};
use ctxseal_store::{Kind, NewVersion};
use serde_json::json;

use crate::{
    app::{App, now},
    error::Result,
    link::required,
    options::{Actor, one_of},
    output::{Report, or_dash},
};

/// Put episodes in groups, and declare what a group can do
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal group add refunds 3f2a --role PRIMARY")]
pub(crate) enum Group {
    /// Make an episode a member
    #[command(after_help = "Example:\n  ctxseal group add refunds 3f2a --role PRIMARY")]
    Add {
        #[command(flatten)]
        group: Name,
        /// The episode
        episode: String,
        /// Its part in the group
        #[arg(long, default_value = "PRIMARY", value_parser = one_of!(Role))]
        role: Role,
        #[command(flatten)]
        actor: Actor,
    },
    /// Change a member's role, by superseding its active record
    #[command(
        after_help = "Example:\n  ctxseal group role 8be1 --role ARCHIVED --reason 'case closed'"
    )]
    Role {
        /// The membership record, as `add` or `history` shows it
        record: String,
        /// The new role
        #[arg(long, value_parser = one_of!(Role))]
        role: Role,
        /// Why
        #[arg(long)]
        reason: Option<String>,
        #[command(flatten)]
        actor: Actor,
    },
    /// Show every membership record and declaration, with their proofs
    #[command(after_help = "Example:\n  ctxseal group history refunds")]
    History {
        #[command(flatten)]
        group: Name,
    },
    /// Register a group's first conformance declaration
    #[command(
        after_help = "Example:\n  ctxseal group declare refunds 1.0.0 --capability 'links=Cross-episode links'"
    )]
    Declare {
        #[command(flatten)]
        declared: Declared,
    },
    /// Replace the declaration by a later version; its capabilities stay unless new ones are given
    #[command(
        after_help = "Example:\n  ctxseal group bump refunds 1.1.0 --from 1.0.0 --change add_link_type"
    )]
    Bump {
        #[command(flatten)]
        declared: Declared,
        /// Refuse unless this is the stored version
        #[arg(long, value_name = "VERSION")]
        from: Option<String>,
        /// Refuse unless the bump is large enough for this kind of change
        #[arg(long = "change", value_name = "KIND", value_parser = one_of!(Change))]
        changes: Vec<Change>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Name {
    /// The group's name
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    group: String,
    /// The system that keeps the group
    #[arg(long, default_value = "astp_native")]
    system: String,
}

impl Name {
    fn get(&self) -> astp_links::Group<'_> {
        astp_links::Group { system: &self.system, id: &self.group }
    }
}

#[derive(clap::Args)]
pub(crate) struct Declared {
    #[command(flatten)]
    name: Name,
    /// The version, as major.minor.patch
    version: String,
    /// Something that the group can do; their order counts
    #[arg(long = "capability", value_name = "ID[=DESCRIPTION]")]
    capabilities: Vec<String>,
    #[command(flatten)]
    actor: Actor,
}

impl Declared {
    fn capabilities(&self) -> Vec<Capability> {
        let capability = |text: &String| match text.split_once('=') {
            Some((id, description)) => {
                Capability { capability_id: id.into(), description: Some(description.into()) }
            }
            None => Capability { capability_id: text.clone(), description: None },
        };
        self.capabilities.iter().map(capability).collect()
    }
}

impl Group {
    pub(crate) fn run(self, app: &App) -> Result<()> {
        let written = match self {
            Self::History { group } => return history(app, group.get()),
            Self::Add { group, episode, role, actor } => {
                let mut store = app.store()?;
                let episode_id =
                    required(&store, Kind::Episode, &episode, Violation::MissingEpisode)?;
                let membership = NewMembership { episode_id, group: group.get(), role };
                json!(store.add_member(membership, &actor.by)?)
            }
            Self::Role { record, role, reason, actor } => {
                let mut store = app.store()?;
                let record_id =
                    required(&store, Kind::Membership, &record, Violation::UnknownRecord)?;
                json!(store.change_role(record_id, role, reason.as_deref(), &actor.by)?)
            }
            Self::Declare { declared } => {
                let version = declared.version.parse()?;
                let capabilities = declared.capabilities();
                let mut store = app.store_to_write()?;
                json!(store.declare(
                    declared.name.get(),
                    version,
                    capabilities,
                    &declared.actor.by
                )?)
            }
            Self::Bump { declared, from, changes } => {
                let mut step = NewVersion::new(declared.version.parse()?);
                step.from = from.as_deref().map(str::parse).transpose()?;
                step.capabilities =
                    Some(declared.capabilities()).filter(|capabilities| !capabilities.is_empty());
                step.changes = changes;
                let (declaration, bump) =
                    app.store()?.bump(declared.name.get(), step, &declared.actor.by)?;
                let mut json = json!(declaration);
                json["classification"] = json!(bump);
                json
            }
        };
        app.report_members(&written)
    }
}

fn history(app: &App, group: astp_links::Group) -> Result<()> {
    let store = app.store()?;
    let memberships = store.memberships(group)?;
    let declarations = store.declarations(group)?;
    let act = Act { by: "ctxseal", at: now()? };
    let mut by_episode = BTreeMap::<_, Vec<_>>::new();
    for record in &memberships {
        by_episode.entry(record.episode_id).or_default().push(record.clone());
    }
    let mut proofs =
        Vec::from_iter(by_episode.values().map(|records| proofs::membership_chain(records, act)));
    for pair in declarations.array_windows() {
        proofs.push(proofs::declaration_compatibility(pair.each_ref(), &memberships, act));
    }

    let json = json!({"memberships": memberships, "declarations": declarations, "proofs": proofs});
    app.report(&json, |report| {
        describe(&memberships, &declarations, report);
        for proof in &proofs {
            let names = ["episode_id", "new_version", "change_classification"];
            let about = names.into_iter().filter_map(|name| proof.members()[name].as_str());
            report.row(&[&proof.proof_type(), &proof.result(), &Vec::from_iter(about).join(" ")]);
        }
    })
}

fn describe(memberships: &[Membership], declarations: &[Declaration], report: &mut Report) {
    let state = |successor: Option<_>| if successor.is_some() { "superseded" } else { "active" };
    report.heading(&["RECORD", "EPISODE", "ROLE", "STATE", "BY", "REASON"]);
    for record in memberships {
        report.row(&[
            &record.record_id,
            &record.episode_id,
            &record.membership_role,
            &state(record.superseded_by_record_id),
            &record.asserted_by,
            &or_dash(record.succession_reason.as_ref()),
        ]);
    }
    report.line("");
    if !declarations.is_empty() {
        report.heading(&["VERSION", "STATE", "BY", "CAPABILITIES"]);
        for declaration in declarations {
            let ids = declaration.capabilities.iter().map(|capability| &*capability.capability_id);
            report.row(&[
                &declaration.declaration_version,
                &state(declaration.superseded_by),
                &declaration.declared_by,
                &Vec::from_iter(ids).join(", "),
            ]);
        }
        report.line("");
    }
}
