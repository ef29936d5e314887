//! The inputs of ASTP's published context vectors (Scorched Earth Labs, Apache-2.0).

use astp_context::astp_core::{Components, StructuralManifestHash};
use astp_context::{Capture, Entry, EntryType, Episode, Salt, SideChannel, Verifiability, commit};

pub(crate) use crate::fixture::{EPISODE, id};
use crate::fixture::{Structure, segments, signals};

pub(crate) const PDF: &[u8] = b"%PDF-1.7\n1 0 obj << /Type /Catalog >> endobj\n%%EOF\n";
pub(crate) const BIRTH_DATE: &[u8] = b"1979-03-14";

pub(crate) fn salt() -> Salt {
    std::array::from_fn(|index| index as u8).into()
}

/// Entry `k`, from 1 to 7.
pub(crate) fn entry(k: u64) -> Entry {
    use EntryType::{Attachment, External, Retrieval, ToolOutput};
    let (entry_type, to, before, media, content, source): (_, _, _, _, &[u8], _) = match k {
        1 => (Attachment, "agent-α", Some(3), "application/pdf", PDF, ""),
        2 => (
            Retrieval,
            "agent-α",
            Some(4),
            "text/markdown",
            b"Guidance bulletin, September 1.",
            "362b75cc45f4e6fe4bc08cf4c60336cd6f7bfd96ba24b908a458ad70c83f703c",
        ),
        3 => (
            Retrieval,
            "agent-β",
            Some(4),
            "text/plain",
            BIRTH_DATE,
            "96d68b0087c61e35af1e7cb49f15108de3771c4531edb22c22e44462a5eb0cd0",
        ),
        4 => (
            External,
            "agent-α",
            Some(5),
            "text/html",
            b"<html><body>30-year fixed 6.125% (2026-01-01)</body></html>",
            "",
        ),
        5 => (
            ToolOutput,
            "agent-α",
            Some(6),
            "application/json",
            br#"{"apr": 6.125, "points": 0.5}"#,
            "f6d40102b002eadf0b1b01b4a3b51c2b72c381c44c9ae852c372a7b23e20b8f2",
        ),
        6 => (Retrieval, "agent-β", None, "", b"", ""),
        _ => (
            Retrieval,
            "agent-β",
            None,
            "text/plain",
            b"Guidance bulletin, September 1: verify income with two pay stubs.",
            "abfcdac1dd9d62664c924d7acaa13f7cbc88468a0c40e05b272ea43dd9d7f0e4",
        ),
    };
    let captured = Capture::Captured {
        content_hash: commit((k == 3).then(salt).as_ref(), content).unwrap(),
        salted: k == 3,
        verifiability: if k == 2 { Verifiability::Attested } else { Verifiability::Verifiable },
    };
    Entry {
        entry_id: id(0x1ff + k),
        episode_id: EPISODE,
        entry_type,
        provided_to: to.into(),
        provided_at: format!("2026-01-01T00:0{k}:00.123Z").parse().unwrap(),
        provided_before_sequence_index: before,
        capture: if k == 6 { Capture::DeclaredIncomplete } else { captured },
        media_type: (k != 6).then(|| media.into()),
        source_version_hash: source.parse().ok(),
        resolves: (k == 7).then(|| id(0x205)),
        side: SideChannel::default(),
    }
}

/// The base episode with its seven entries, and no structural members.
pub(crate) fn episode() -> Episode {
    let mut episode = Episode::new(EPISODE);
    (episode.segments, episode.signals) = (segments(), signals());
    episode.entries = (1..=7).map(entry).collect();
    episode
}

/// The components of `episode`, with the published structural members.
pub(crate) fn components(episode: &Episode) -> Components {
    let structural_manifest_hash = StructuralManifestHash::of(&Structure::published().members());
    Components { structural_manifest_hash, ..episode.components().unwrap() }
}
