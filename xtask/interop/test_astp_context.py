"""Seals compared both ways with the reference implementation."""

import base64
import hashlib
import json
from pathlib import Path

import pytest
from astp.core import context_v1 as context
from astp.core import proof_of_record, seal_v2
from astp.protocol.audit_v2 import AuditRecordV2, verify_audit_chain_v2

from awkward import Awkward

VECTORS = Path(__file__).parents[2] / "vectors"
TYPES = sorted(context.ENTRY_TYPES)
POSTURES = sorted(context.CAPTURE_POSTURES)


def random_events(rng):
    gaps = []
    for _ in range(rng.randint(1, 40)):
        kind = rng.choice(["context", "context", "segment", "signal"])
        if kind == "signal":
            yield {"kind": kind, "text": rng.name()}
        elif kind == "segment":
            yield {"kind": kind, "author": rng.name(), "text": rng.name(), "ephemeral": rng.random() < 0.2}
        else:
            event = {
                "kind": kind,
                "entry_id": str(rng.id()),
                "entry_type": rng.choice(TYPES),
                "provided_to": rng.name(),
                "provided_at": rng.time().isoformat(),
                "media_type": rng.maybe(rng.name()),
                "source_ref": rng.maybe(rng.name()),
                "source_version_hash": rng.maybe(rng.digest().upper()),
                "salted": rng.random() < 0.5,
            }
            # A store refuses what ASTP forbids a writer.
            if event["entry_type"] in ["attachment", "external"]:
                event["source_version_hash"] = None
            if not event["salted"]:
                event["pii_classification"] = "not_personal"
            if rng.random() < 0.2:
                gaps.append(event["entry_id"])
                yield event | {"incomplete": True}
            else:
                content = base64.b64encode(rng.randbytes(rng.randrange(300))).decode()
                resolves = rng.maybe(rng.choice(gaps)) if gaps else None
                yield event | {"base64": content, "resolves": resolves, "retain": rng.random() < 0.8}


@pytest.mark.parametrize("seed", range(25))
def test_the_reference_verifies_our_exports(ctxseal, seed):
    rng = Awkward(seed)
    events = list(random_events(rng))
    episode = ctxseal("record", ctxseal.write("log", *events))["episodes"][0]["episode_id"]
    retained = [event for event in events if event.get("retain")]
    erase = ["erase", "--authority", rng.name(), "--request", rng.name(), "--by", rng.name()]
    for event in retained[:1]:
        ctxseal(*erase, event["entry_id"])
    seal = ctxseal("seal", episode, "--posture", rng.choice(POSTURES))["seal"]
    for event in retained[1:2]:
        ctxseal(*erase, event["entry_id"])

    for profile in ["attested", "full"]:
        export = ctxseal("export", episode, "--profile", profile)
        assert proof_of_record.verify_proof_of_record(export).failures == []
    verify_audit_chain_v2([AuditRecordV2(**record) for record in export["audit"]])

    for event in retained[:4]:
        proof = ctxseal("prove", event["entry_id"], *(["--salt"] if event in retained[2:] else []))
        assert context.verify_context_inclusion_proof_v1(
            context.ContextInclusionProofV1(**proof["proof"]),
            seal["capture_posture"],
            seal["context_entry_count"],
            seal["context_manifest_hash"],
        )
        if event in retained[:2]:
            stated = proof["tombstone"].pop("tombstone_hash")
            assert context.tombstone_hash(context.ErasureTombstone(**proof["tombstone"])) == stated
        else:
            salt = bytes.fromhex(proof["salt"]) if event["salted"] else None
            commitment = context.compute_context_content_hash_v1(base64.b64decode(event["base64"]), salt)
            assert commitment == proof["entry"]["content_hash"]


def test_the_reference_verifies_an_export_with_contexts(ctxseal):
    log = VECTORS.parent / "crates/cli/samples/calls.jsonl"
    [episode] = ctxseal("record", str(log), "--seal", "declared_only")["episodes"]
    export = ctxseal("export", episode["episode_id"], "--profile", "full")
    assert all(message["call"]["context"] for message in export["messages"]) and export["places"]
    assert proof_of_record.verify_proof_of_record(export).failures == []


def random_entry(rng, episode_id, resolves=None, captured=True):
    capture = {"capture_state": "declared_incomplete"}
    if captured:
        verifiability = rng.choice(["verifiable", "attested"])
        capture = {
            "content_hash": rng.digest(),
            "salted": rng.random() < 0.5,
            "verifiability_at_seal": verifiability,
        }
    return context.ContextEntryNode(
        entry_id=rng.id(),
        episode_id=episode_id,
        entry_type=rng.choice(TYPES),
        provided_to=rng.name(),
        provided_at=rng.time(),
        provided_before_sequence_index=rng.maybe(rng.choice([0, 3, 2**64 - 1])),
        media_type=rng.maybe(rng.name()),
        source_version_hash=rng.maybe(rng.digest()),
        resolves=resolves,
        **capture,
    )


def their_export(rng, version, profile, count):
    episode_id = rng.id()
    segments = [
        seal_v2.SegmentSealInput(
            node_id=rng.id(),
            schema_version=rng.name(),
            sequence_index=2 * index,
            content_hash=rng.digest(),
            parent_node_id=episode_id,
        )
        for index in range(rng.randint(1, 20))
    ]
    sets = {
        name: rng.digests()
        for name in ["signal_content_hashes", "excluded_content_hashes", "structural_member_hashes"]
    }
    if version == 2:
        seal = seal_v2.compute_episode_seal_v2(episode_id, segments, **sets)
    else:
        gap = random_entry(rng, episode_id, captured=False)
        entries = [gap, random_entry(rng, episode_id, gap.entry_id)][:count]
        entries += [random_entry(rng, episode_id) for _ in range(count - 2)]
        rng.shuffle(entries)
        sets["context_entries"] = entries
        seal = context.compute_episode_seal_v3(
            episode_id, segments, capture_posture=rng.choice(POSTURES), **sets
        )
    time = rng.time().isoformat()
    members = seal.model_dump(mode="json", exclude={"hash_version"}) | {
        "profile": profile,
        "sealed_at": time,
        "closed_at": time,
    }
    if version == 3:
        sets["context_entries"] = [entry.model_dump(mode="json") for entry in entries]
    segments = [segment.model_dump(mode="json") for segment in segments]
    export = proof_of_record.build_proof_of_record(**members, segments=segments, **sets)
    return json.loads(proof_of_record.dumps(export))


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize(("version", "profile"), [(2, "full"), (3, "full"), (3, "attested")])
def test_we_verify_the_references_exports(ctxseal, seed, version, profile):
    export = their_export(Awkward(seed), version, profile, count=seed)
    assert ctxseal.verify(export, "--root", export["seal"]["episode_root_hash"])["trusted"]
    export["seal"]["exclusion_hash"] = "0" * 64
    assert "hash_mismatch" in ctxseal.failures(export)


def test_times_are_compared_as_instants(ctxseal):
    export = their_export(Awkward(0), 3, "attested", count=1)
    export["seal"] |= {"sealed_at": "2026-09-01T12:00:00+05:00", "closed_at": "2026-09-01T11:00:00+00:00"}
    assert ctxseal.failures(export) == {"sealed_before_closed"}


@pytest.mark.parametrize("case", json.loads((VECTORS / "astp/legacy-seal.json").read_text())["cases"])
def test_both_verify_our_legacy_vectors(ctxseal, case):
    inputs = case["inputs"]
    seal = case["details"] | {"episode_root_hash": case["digest"], "hash_version": 1, "ordering_version": 1}
    contents = inputs["segment_content_hashes"]
    export = {
        "format": "astp-proof-of-record/1",
        "profile": "full",
        "episode_id": inputs["episode_id"],
        "seal": seal
        | {
            "spine_algorithm_version": inputs["spine_algorithm_version"],
            "sealed_at": "2026-01-01T00:00:00+00:00",
        },
        "stored": {
            "segments": [
                {"leaf_index": index, "content_hash": digest} for index, digest in enumerate(contents)
            ],
            "signal_content_hashes": inputs["signal_content_hashes"],
            "excluded_content_hashes": [],
            "resolved_signal_order": inputs["signal_content_hashes"],
        },
    }
    assert proof_of_record.verify_proof_of_record(export).failures == []
    assert ctxseal.verify(export)["root"] == case["digest"]


# Keys are derived and have no preimage; `test_every_level_of_keys_agrees` covers them.
HASH_VECTORS = sorted(set(VECTORS.glob("*/*.json")) - {VECTORS / "astp/keys.json"})


@pytest.mark.parametrize("file", HASH_VECTORS, ids=lambda file: file.stem)
def test_each_vector_digest_is_the_hash_of_its_preimage(file):
    construction = json.loads(file.read_text())
    algorithm = hashlib.sha3_256 if construction["rule"].startswith("SHA3") else hashlib.sha256
    cases = [case for case in construction["cases"] if case["digest"]]
    assert cases
    for case in cases:
        assert algorithm(bytes.fromhex(case["preimage_hex"])).hexdigest() == case["digest"]
