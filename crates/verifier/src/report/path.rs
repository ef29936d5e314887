//! The rungs of the drawing that leads from an entry up to the Episode root.

use astp_context::EntryProof;
use encoding::Digest;

/// A hash on the way, and what was hashed with the rung before to make it.
pub(super) struct Rung {
    pub name: String,
    pub hash: Digest,
    pub joined: Option<Joined>,
}

pub(super) struct Joined {
    pub name: &'static str,
    pub value: String,
    pub on_the_left: bool,
}

pub(super) fn rungs(proof: &EntryProof) -> Vec<Rung> {
    let (inclusion, seal) = (&proof.proof, &proof.seal);
    let rung = |name: &str, hash, joined| Rung { name: name.into(), hash, joined };
    let right = |name, value| Some(Joined { name, value, on_the_left: false });

    let content = proof.entry.capture.content_hash();
    let mut rungs =
        Vec::from_iter(content.map(|hash| rung("Commitment to the content", hash.0, None)));
    let fields = content.and(right("The entry's fields", "type, agent, time, position".into()));
    rungs.push(rung("This entry", inclusion.entry_hash.0, fields));

    let nodes = inclusion.nodes(inclusion.entry_hash).unwrap_or_default();
    let mut siblings = inclusion.siblings.iter();
    rungs.extend(nodes.first().map(|leaf| rung("Its leaf in the tree", *leaf, None)));
    // A node that equals the one below was carried up, and has no sibling.
    for (level, [_, node]) in
        nodes.array_windows().enumerate().filter(|(_, [below, node])| below != node)
    {
        let joined = siblings.next().map(|sibling| Joined {
            name: "Other entries, undisclosed",
            value: format!("{sibling:.16}…"),
            on_the_left: inclusion.leaf_index >> level & 1 == 1,
        });
        rungs.push(rung(&format!("Tree level {}", level + 1), *node, joined));
    }

    let manifest = format!("{}, {}", seal.capture_posture, seal.context_entry_count);
    rungs.push(rung(
        "Context manifest",
        seal.context_manifest_hash.0,
        right("Posture and count", manifest),
    ));
    let spine = format!("{:.16}…", seal.spine_root);
    let written = Joined { name: "Segments and signals", value: spine, on_the_left: true };
    rungs.push(rung("Episode root", seal.episode_root_hash.0, Some(written)));
    rungs
}
