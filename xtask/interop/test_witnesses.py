"""Witness records, both ways, against the reference."""

import itertools
import json
import random
from datetime import UTC, datetime
from uuid import UUID

import pytest
from astp.protocol import witness_v2
from cryptography.hazmat.primitives.serialization import load_pem_private_key

AUTHOR = "refund-agent"
NAMES = ["notary", "cafe\u0301 \U0001f9fe", 'a|b "c"']
BYTES = ["signature", "public_key"]


@pytest.fixture
def proof(ctxseal):
    episode = ctxseal("record", "refund.jsonl", "--seal", "all_external")["episodes"][0]
    for key in range(3):
        ctxseal("keygen", f"{key}.pem")
    return ctxseal("export", episode["episode_id"])


def theirs(record):
    return witness_v2.WitnessRecordV2(**record | {name: bytes.fromhex(record[name]) for name in BYTES})


def signed_by_the_reference(ctxseal, proof, name, key):
    record = witness_v2.sign_witness_record_v2(
        load_pem_private_key((ctxseal.folder / f"{key}.pem").read_bytes(), None),
        witness_id=name,
        node_id=UUID(proof["episode_id"]),
        node_type="episode",
        root=proof["seal"]["episode_root_hash"],
        root_version=3,
        sequence_index=proof["seal"]["leaf_count"],
        logical_clock=0,
        witnessed_at=datetime.now(UTC),
        role="CUSTOM",
        role_detail=name,
    )
    fields = json.loads(record.model_dump_json(exclude=set(BYTES)))
    return fields | {name: getattr(record, name).hex() for name in BYTES}


@pytest.mark.parametrize("role", [[], ["--role", "custom", "--role-detail", "e\u0301"]])
def test_the_reference_validates_our_records(ctxseal, proof, role):
    for key, name in enumerate(NAMES):
        proof = ctxseal("witness", ctxseal.write("p.json", proof), "--key", f"{key}.pem", "--as", name, *role)
    records = [theirs(record) for record in proof["witnesses"]]
    assert witness_v2.count_distinct_valid_witnesses_v2(records, AUTHOR) == 3
    assert {record.root for record in records} == {proof["seal"]["episode_root_hash"]}


@pytest.mark.parametrize("seed", range(6))
def test_we_validate_and_count_its_records_as_it_does(ctxseal, proof, seed):
    pairs = random.Random(seed).sample(list(itertools.product(NAMES, range(3))), seed + 1)
    proof["witnesses"] = [signed_by_the_reference(ctxseal, proof, *pair) for pair in pairs]
    count = witness_v2.count_distinct_valid_witnesses_v2([theirs(own) for own in proof["witnesses"]], AUTHOR)
    keys = [f"--key={key}.pem.pub" for key in range(3)]
    assert ctxseal.verify(proof, *keys, "--witnesses", count)["trusted"]
    assert ctxseal.failures(proof, *keys, "--witnesses", count + 1) == {"too_few_witnesses"}
    assert ctxseal("witness", "document.json", "--import")["added"] == len(pairs)


def test_we_refuse_its_record_by_the_author(ctxseal, proof):
    proof["witnesses"] = [signed_by_the_reference(ctxseal, proof, AUTHOR, 0)]
    assert ctxseal.failures(proof, "--key", "0.pem.pub") == {"self_witness"}
