"""Link, membership and declaration hashes and audit chains, compared with the reference."""

import json
from itertools import groupby
from pathlib import Path

import pytest
from astp.core import cross_episode as linking
from astp.core import grouping
from astp.protocol import audit_v2

from awkward import Awkward

VECTORS = Path(__file__).parents[2] / "vectors/astp"
LINK_TYPES = [link_type.value for link_type in linking.LinkType]
SIGNAL_TYPES = [signal_type.value for signal_type in linking.SignalType]
ROLES = [role.value for role in grouping.MembershipRole]
HASHES = {
    "link": (linking.EpisodeLink, linking.compute_episode_link_content_hash),
    "link-4x": (linking.EpisodeLink, linking.compute_episode_link_content_hash_4x),
    "membership": (grouping.MembershipRecord, grouping.compute_membership_record_content_hash),
    "declaration": (grouping.ConformanceDeclaration, grouping.compute_conformance_declaration_hash),
}


def their_hash(kind, members):
    model, compute = HASHES[kind]
    return compute(model(**members))


def hashed(kind, **members):
    record = HASHES[kind][0](**members).model_dump(mode="json")
    return record | {
        "declaration_hash" if kind == "declaration" else "content_hash": their_hash(kind, record)
    }


def random_link(rng, kind):
    signals = [
        {
            "signal_type": rng.choice(SIGNAL_TYPES),
            "signal_weight": rng.choice([-0.0, rng.fraction()]),
            "signal_value": rng.fraction() * 10 ** rng.randrange(25),
            "computed_at": rng.time(),
        }
        for _ in range(rng.randrange(4))
    ]
    return hashed(
        kind,
        link_id=rng.id(),
        source_episode=rng.id(),
        target_episode=rng.id(),
        created_at=rng.time(),
        created_by=rng.name(),
        link_type=rng.choice(LINK_TYPES),
        link_strength=rng.fraction(),
        is_inferred=bool(signals),
        inference_signals=signals,
        inference_threshold=rng.maybe(rng.fraction()),
        health_checked_at=rng.time(),
        source_version=rng.maybe(rng.name()),
        quarantine_reason=rng.maybe(rng.name()),
        quarantined_at=rng.maybe(rng.time()),
        source_episode_root=rng.maybe(rng.digest()),
        target_episode_root=rng.maybe(rng.digest()),
    )


@pytest.mark.parametrize("seed", range(10))
def test_we_verify_the_references_records(ctxseal, seed):
    rng = Awkward(seed)
    records = {"format": "ctxseal-records/1", "memberships": [], "declarations": [], "audit": []}
    records["links"] = [random_link(rng, kind) for kind in ["link", "link-4x"] * 25]
    for n in range(1, 21):
        group = {"group_id": f"{rng.name()}{n}", "group_system": "astp_native"}
        records["memberships"].append(
            hashed(
                "membership",
                **group,
                record_id=rng.id(),
                episode_id=rng.id(),
                asserted_at=rng.time(),
                asserted_by=rng.name(),
                membership_role=rng.choice(ROLES),
            )
        )
        capabilities = [{"capability_id": rng.name(), "description": rng.maybe(rng.name())}] * (n % 3)
        records["declarations"].append(
            hashed(
                "declaration",
                **group,
                declaration_id=rng.id(),
                declared_at=rng.time(),
                declared_by=rng.name(),
                declaration_version=f"{n}.0.10",
                capabilities=capabilities,
            )
        )
        record = audit_v2.make_audit_record(
            chain_key="chain",
            delta_sequence=n,
            episode_time=n,  # The reference's default, always 0, breaks G-4.
            delta_type="NOTE",
            agent_id=rng.name(),
            session_id=rng.name(),
            trigger_context="test",
            forward_delta={rng.name(): [rng.fraction(), rng.getrandbits(100), rng.name()]},
            reverse_delta={},
            prior_audit_hash=records["audit"][-1]["record_hash"] if n > 1 else None,
        )
        records["audit"].append(record.model_dump(mode="json"))
    checks = {check["code"] for check in ctxseal.verify(records)["checks"]}
    assert checks == {"link_hash_v2", "link_hash_4x", "membership_chain", "declaration_chain", "audit_chain"}
    records["links"][0]["created_at"] = rng.time().isoformat()
    assert ctxseal.failures(records) == {"hash_mismatch"}


@pytest.mark.parametrize("seed", range(5))
def test_the_reference_verifies_our_records(ctxseal, seed):
    rng = Awkward(seed)
    a, b = (ctxseal("add", "refund-policy.md", "--to", "agent")["episode_id"] for _ in range(2))
    ctxseal("seal", rng.choice([a, b]), "--posture", "none")
    for n in range(5):
        by, group = ["--by", rng.name()], f"{rng.name()}{n}"
        link = ctxseal(
            "link", "add", a, b, "--type", rng.choice(LINK_TYPES[1:]), "--strength", rng.fraction(), *by
        )
        ctxseal("link", "quarantine", link["link_id"], "--reason", rng.name(), *by)
        signal = f"{rng.choice(SIGNAL_TYPES)}:1:{rng.choice([0.95, 0.8, rng.fraction()])}"
        ctxseal("link", "propose", b, a, "--type", "REFERENCES", "--signal", signal, *by)
        member = ctxseal("group", "add", group, a, *by)
        ctxseal("group", "role", member["record_id"], "--role", rng.choice(ROLES), "--reason", rng.name())
        ctxseal("group", "declare", group, "1.0.0", "--capability", f"{rng.name()}={rng.name()}", *by)
        ctxseal("group", "bump", group, rng.choice(["1.0.1", "3.0.0"]), *by)

    records = ctxseal("link", "export")
    for kind in ["link", "membership", "declaration"]:
        assert len(records[kind + "s"]) >= 5
        for record in records[kind + "s"]:
            assert their_hash(kind, record) == record.get("content_hash", record.get("declaration_hash"))
    for _, chain in groupby(records["audit"], lambda record: record["chain_key"]):
        audit_v2.verify_audit_chain_v2([audit_v2.AuditRecordV2(**record) for record in chain])
    assert ctxseal.verify(records)["ok"] and ctxseal("check")["ok"]


@pytest.mark.parametrize("kind", HASHES)
def test_the_reference_agrees_with_our_vectors(kind):
    cases = json.loads((VECTORS / f"{kind}.json").read_text())["cases"]
    assert [their_hash(kind, case["inputs"]) for case in cases] == [case["digest"] for case in cases] != []
