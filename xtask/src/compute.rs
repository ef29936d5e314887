//! Lets the comparisons of `xtask/interop` call constructions for which the command has no verb.

use anyhow::{Context, Result, bail};
use astp_core::{
    Segment,
    anchor::Anchor,
    protocol::{
        InclusionProof,
        keys::{Derivation, WorkspaceKey},
    },
    structural::*,
};
use encoding::{Digest, sha3};
use serde_json::{Value, from_value as read, json};

/// Reads `[name, inputs]` arrays from standard input, and prints each one's answer on a line.
pub(crate) fn run() -> Result<()> {
    for request in serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter() {
        let (name, inputs): (String, Value) = request?;
        println!("{}", answer(&name, inputs)?);
    }
    Ok(())
}

fn answer(name: &str, inputs: Value) -> Result<Value> {
    let preimage = match name {
        "branch_point" => read::<BranchPoint>(inputs)?.preimage(),
        "branch_terminus" => read::<BranchTerminus>(inputs)?.preimage(),
        "fork_point" => read::<ForkPoint>(inputs)?.preimage(),
        "departure_fork_point" => read::<DepartureForkPoint>(inputs)?.preimage(),
        "fork_return" => read::<ForkReturn>(inputs)?.preimage(),
        "merge_point" => read::<MergePoint>(inputs)?.preimage(),
        "hitl_context" => read::<HitlContext>(inputs)?.preimage(),
        "hitl_resolution" => read::<HitlResolution>(inputs)?.preimage(),
        "hitl_node" => read::<HitlNode>(inputs)?.preimage(),
        "anchor" => read::<Anchor>(inputs)?.preimage(),
        "leaf_v1" => read::<Segment>(inputs)?.leaf().preimage_v1(),
        "keys" => return keys(inputs),
        "prove" => {
            let (leaves, index): (Vec<Digest>, _) = read(inputs)?;
            return Ok(json!(InclusionProof::of(&leaves, index).context("no such leaf")?));
        }
        "holds" => return Ok(read::<InclusionProof>(inputs)?.holds().into()),
        _ => bail!("no construction is called {name}"),
    };
    Ok(json!(sha3(preimage)))
}

fn keys(inputs: Value) -> Result<Value> {
    let (version, material, workspace_id, node_id, node_type, spine_root): (
        Derivation,
        Digest,
        String,
        _,
        String,
        _,
    ) = read(inputs)?;
    let workspace = WorkspaceKey::derive(&material.0, &workspace_id, version);
    let node = workspace.node(node_id, &node_type);
    Ok(json!(
        [workspace.expose(), node.expose(), node.seal(spine_root).expose()].map(|key| Digest(*key))
    ))
}
