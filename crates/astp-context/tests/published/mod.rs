//! The inputs of ASTP's published context vectors (Scorched Earth Labs, Apache-2.0).

use astp_context::astp_core::Components;
use astp_context::{
    Capture, Digest, Entry, EntryType, Episode, Salt, Segment, SideChannel, Uuid, Verifiability,
    commit,
};
use encoding::sha3;

pub(crate) const PDF: &[u8] = b"%PDF-1.7\n1 0 obj << /Type /Catalog >> endobj\n%%EOF\n";
pub(crate) const BIRTH_DATE: &[u8] = b"1979-03-14";
pub(crate) const EPISODE: Uuid = Uuid::from_u128(0x550e8400_e29b_41d4_a716_446655440000);

pub(crate) fn id(n: u64) -> Uuid {
    Uuid::from_u64_pair(0x4000, 0x8000 << 48 | n)
}

pub(crate) fn salt() -> Salt {
    std::array::from_fn(|index| index as u8).into()
}

fn digest(hex: &str) -> Digest {
    hex.parse().unwrap()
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

/// The base episode with its seven entries. Its structural members are not published.
pub(crate) fn episode() -> Episode {
    let mut episode = Episode::new(EPISODE);
    episode.segments =
        (0..7).map(|i| Segment::new(id(i), i, sha3(format!("leaf-{i}"))).under(EPISODE)).collect();
    episode.signals = Vec::from(
        [
            "854926724cdda7832666b640fe92f340fc955dcc7374ccf35313bf40bc4e2336",
            "29f91bc68ba3dfc98e6d6e257a659428af383748d7856e8ab949a7ede3623b70",
            "3e14c60e262482c9961c603b04df46aca3d01cffd5e66f6b8999d63317728efa",
            "6ac721abae8b1334464a88e731bf66ab4f9d80cf7159931568680168bd0d2695",
            "3500a5b454b60626b1b097acbde35e842069829887eb725a334b4e385c2ce5a7",
        ]
        .map(digest),
    );
    episode.entries = (1..=7).map(entry).collect();
    episode
}

/// The components of `episode`, with the published hash of the structural manifest.
pub(crate) fn components(episode: &Episode) -> Components {
    let structure = digest("0a4b777227b87ee0d6c8efd5b2e9a5fc05c02e61d677f2460f868ab06779b537");
    Components { structural_manifest_hash: structure.into(), ..episode.components().unwrap() }
}
