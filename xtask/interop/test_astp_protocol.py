"""Keys, anchors, structural members, old leaves and spine proofs, against the reference."""

import inspect
import json
import os
import subprocess
from datetime import datetime
from uuid import UUID

import pytest
from astp.core import seal_v2
from astp.protocol import anchor_v2, chain_proof, keys, leaf_hash, merkle

from awkward import Awkward

CASES = 200
STRUCTURAL = (
    "branch_point branch_terminus fork_point departure_fork_point fork_return merge_point "
    "hitl_context hitl_resolution hitl_node"
).split()


def ours(name, cases):
    def plain(value):
        return value.isoformat() if isinstance(value, datetime) else str(value)

    requests = "".join(json.dumps([name, inputs], default=plain) for inputs in cases)
    done = subprocess.run(
        [os.environ["XTASK"], "compute"], input=requests, stdout=subprocess.PIPE, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def arguments(function, random):
    """A random value of the right type for each of the function's parameters."""

    def value(name, annotation):
        if "Optional" in str(annotation):
            return random.maybe(value(name, annotation.__args__[0]))
        if annotation is str:
            is_hash = name.endswith(("hash", "root")) or "merkle" in name or "tip_hash" in name
            return random.digest() if is_hash else random.name()
        return {UUID: random.id, datetime: random.time, int: lambda: random.getrandbits(64)}[annotation]()

    parameters = inspect.signature(function, eval_str=True).parameters
    return {name: value(name, parameter.annotation) for name, parameter in parameters.items()}


@pytest.mark.parametrize(
    ("name", "theirs"),
    [(name, getattr(seal_v2, f"compute_{name}_hash_v2")) for name in STRUCTURAL]
    + [("anchor", anchor_v2.compute_anchor_commitment_v2)],
)
def test_commitments_agree(name, theirs):
    random = Awkward(name)
    cases = [arguments(theirs, random) for _ in range(CASES)]
    assert ours(name, cases) == [theirs(**case) for case in cases]


def test_version_1_leaves_agree():
    random = Awkward(1)
    cases = [arguments(leaf_hash.compute_leaf_hash, random) | {"sealed_at": None} for _ in range(CASES)]
    assert ours("leaf_v1", cases) == [leaf_hash.compute_leaf_hash(**case) for case in cases]


def test_every_level_of_keys_agrees():
    def theirs(version, material, workspace_id, node_id, node_type, spine_root):
        workspace = keys.derive_workspace_key(
            bytes.fromhex(material), workspace_id, derivation_version=version
        )
        node = keys.derive_node_key(workspace, str(node_id), node_type, derivation_version=version)
        seal = keys.derive_seal_key(node, spine_root, derivation_version=version)
        return [workspace.hex(), node.hex(), seal.hex()]

    random = Awkward(2)
    cases = [
        [random.randint(1, 2), random.digest(), random.name(), random.id(), random.name(), random.digest()]
        for _ in range(CASES)
    ]
    assert ours("keys", cases) == [theirs(*case) for case in cases]


def test_spine_proofs_agree_and_each_side_judges_the_others_alike():
    random = Awkward(3)
    spines = [[random.digest() for _ in range(random.randint(1, 70))] for _ in range(CASES)]
    cases = [[leaves, random.randrange(len(leaves))] for leaves in spines]
    proofs = ours("prove", cases)
    assert proofs == [merkle.generate_inclusion_proof_v2(*case).model_dump() for case in cases]

    moved = [proof | {random.choice(["leaf_index", "leaf_count"]): random.randrange(72)} for proof in proofs]
    verdicts = [merkle.verify_inclusion_proof_v2(merkle.InclusionProofV2(**own)) for own in proofs + moved]
    assert ours("holds", proofs + moved) == verdicts
    assert all(verdicts[:CASES]) and not all(verdicts)


def test_a_chain_made_with_the_reference_verifies(ctxseal):
    random, links = Awkward(4), []
    for node_type in ["signal", "episode", "artifact"]:
        proof = merkle.generate_inclusion_proof_v2([random.digest() for _ in range(11)], 9)
        parent = links[-1]["node_id"] if links else None
        link = {"node_id": str(random.id()), "node_type": node_type, "parent_node_id": parent}
        links.append(link | {"spine_root": proof.spine_root, "sequence_index": 9})
        links[-1]["proof"] = proof.model_dump()
    # Its `ProofLink` holds only proofs of the 4.x form, so ours are put in afterwards.
    chain = chain_proof.build_proof_chain([chain_proof.ProofLink(**link) for link in links])
    chain = chain.model_dump(mode="json")
    for own, link in zip(chain["links"], links, strict=True):
        own["inclusion_proof"] = link["proof"]
    assert ctxseal.verify(chain, "--root", chain["chain_root"])["trusted"]
    chain["links"].reverse()
    assert ctxseal.failures(chain) == {"broken_chain"}
