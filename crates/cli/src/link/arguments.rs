//! The subcommands of `link`, and their options.

use std::time::Duration;

use astp_links::{LinkType, RejectionReason, Resolution, Signal, Thresholds};
use encoding::Finite;

use crate::{
    app::now,
    options::{Actor, one_of},
    output_file::Output,
};

/// Link episodes, and follow the links' health
#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  ctxseal link add 3f2a 77b0 --type CONTINUES_FROM")]
pub(crate) enum Link {
    /// Link two episodes, open or sealed
    #[command(
        after_help = "Example:\n  ctxseal link add 3f2a 77b0 --type INFORMED_BY --target-version 1.0.0"
    )]
    Add {
        #[command(flatten)]
        ends: Ends,
        /// How strong the link is, from 0 to 1
        #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
        strength: f64,
        #[command(flatten)]
        actor: Actor,
    },
    /// List links
    #[command(after_help = "Example:\n  ctxseal link list 3f2a --queue")]
    List {
        /// Only the links whose source is this episode
        episode: Option<String>,
        /// Only the episode's quarantine queue, soonest deadline first
        #[arg(long, requires = "episode")]
        queue: bool,
    },
    /// Show a link, its events, and its integrity and audit proofs
    #[command(after_help = "Example:\n  ctxseal link show 5d1e")]
    Show {
        /// The link
        link: String,
    },
    /// Take a link out of traversal until it is resolved
    #[command(
        after_help = "Example:\n  ctxseal link quarantine 5d1e --reason 'target looks wrong' --ttl 2d"
    )]
    Quarantine {
        /// The link
        link: String,
        /// Why. It goes on the audit chain for good
        #[arg(long)]
        reason: String,
        /// How long until a sweep escalates it, such as 90s, 12h or 7d
        #[arg(long, default_value = "7d", value_parser = humantime::parse_duration)]
        ttl: Duration,
        #[command(flatten)]
        actor: Actor,
    },
    /// End a link's quarantine, or hand it to a person
    #[command(after_help = "Example:\n  ctxseal link resolve 5d1e --as CONFIRMED --by reviewer")]
    Resolve {
        /// The link
        link: String,
        /// CONFIRMED makes it valid, DISSOLVED breaks it, ESCALATED leaves it quarantined
        #[arg(long = "as", value_parser = one_of!(Resolution))]
        resolution: Resolution,
        #[command(flatten)]
        actor: Actor,
    },
    /// Report that a link's target has a new version, or cannot be reached
    #[command(after_help = "Example:\n  ctxseal link observe 5d1e --version 1.1.0")]
    Observe {
        /// The link
        link: String,
        /// The target's version now. A minor or patch advance makes the link stale; a major one asks for review
        #[arg(long, required_unless_present = "unreachable")]
        version: Option<String>,
        /// The target is gone, which breaks the link
        #[arg(long, conflicts_with = "version")]
        unreachable: bool,
        #[command(flatten)]
        actor: Actor,
    },
    /// Freeze links whose target has been sealed, and escalate overdue quarantines
    #[command(after_help = "Example:\n  ctxseal link sweep --by nightly-job")]
    Sweep {
        /// Only the links whose source is this episode
        episode: Option<String>,
        #[command(flatten)]
        actor: Actor,
    },
    /// List the episodes to load when one resumes
    #[command(after_help = "Example:\n  ctxseal link resume 3f2a")]
    Resume {
        /// The episode that resumes
        episode: String,
    },
    /// Draw links as a Mermaid flowchart; those that resumption skips are dotted
    #[command(after_help = "Example:\n  ctxseal link graph > links.mmd")]
    Graph {
        /// Only the links whose source is this episode
        episode: Option<String>,
    },
    /// Score a possible link from your signals, then reject, propose or accept it
    ///
    /// The score is the sum of weight × value. The signals and thresholds are recorded either way.
    #[command(after_help = "Example:\n  ctxseal link propose 3f2a 77b0 --type INFORMED_BY \
        --signal SEMANTIC_SIMILARITY:0.6:0.9 --signal SHARED_ARTIFACT:0.4:0.7")]
    Propose {
        #[command(flatten)]
        ends: Ends,
        /// TYPE is SEMANTIC_SIMILARITY, PARTICIPANT_OVERLAP, TEMPORAL_PROXIMITY, EXPLICIT_REFERENCE or
        /// SHARED_ARTIFACT
        #[arg(long = "signal", value_name = "TYPE:WEIGHT:VALUE", value_parser = signal)]
        signals: Vec<Signal>,
        /// Below this score the candidate is rejected
        #[arg(long = "discovery-threshold", value_name = "SCORE")]
        #[arg(default_value_t = Thresholds::default().discovery)]
        discovery: Finite,
        /// From this score up the link is made at once
        #[arg(long = "auto-accept-threshold", value_name = "SCORE")]
        #[arg(default_value_t = Thresholds::default().auto_accept)]
        auto_accept: Finite,
        #[command(flatten)]
        actor: Actor,
    },
    /// List the proposals that await a decision
    #[command(after_help = "Example:\n  ctxseal link proposals")]
    Proposals,
    /// Make the link that was proposed
    #[command(after_help = "Example:\n  ctxseal link accept c09d --by reviewer")]
    Accept {
        /// The proposal
        proposal: String,
        #[command(flatten)]
        actor: Actor,
    },
    /// Turn a proposal down
    #[command(after_help = "Example:\n  ctxseal link reject c09d --reason NOT_RELATED")]
    Reject {
        /// The proposal
        proposal: String,
        /// Why
        #[arg(long, value_parser = one_of!(RejectionReason))]
        reason: RejectionReason,
        #[command(flatten)]
        actor: Actor,
    },
    /// Write links, memberships, declarations and their audit chains, for `verify`
    #[command(after_help = "Example:\n  ctxseal link export -o records.json")]
    Export {
        /// Only the links whose source is this episode
        episode: Option<String>,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(clap::Args)]
pub(crate) struct Ends {
    /// The episode that makes the claim
    pub source: String,
    /// The episode that it is about
    pub target: String,
    /// How the source stands to the target
    #[arg(long = "type", value_name = "TYPE", value_parser = one_of!(LinkType))]
    pub link_type: LinkType,
    /// The source's version now, as major.minor.patch
    #[arg(long, value_name = "VERSION")]
    pub source_version: Option<String>,
    /// The target's version now, with which `observe` compares later ones
    #[arg(long, value_name = "VERSION")]
    pub target_version: Option<String>,
}

fn signal(text: &str) -> Result<Signal, Box<dyn std::error::Error + Send + Sync>> {
    let parts = Vec::from_iter(text.split(':').map(str::trim));
    let [name, weight, value] = parts[..].as_array().ok_or("expected TYPE:WEIGHT:VALUE")?;
    Ok(Signal {
        signal_type: name.to_uppercase().replace('-', "_").parse()?,
        signal_weight: weight.parse()?,
        signal_value: value.parse()?,
        computed_at: now()?.into(),
    })
}
