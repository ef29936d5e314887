"""RFC 8785, compared with Node's number formatting and with the rfc8785 package."""

import hashlib
import json
import math
import struct
import subprocess

import pytest
import rfc8785

from awkward import Awkward

KEYS = ["", "a", "A", "é", "e\u0301", "\ue000", "\uffff", "🦀", "\x00\x1f\x7f", '"\\/', "10", "9"]
NODE = """
for (const line of require("fs").readFileSync(0, "utf8").trim().split("\\n"))
  console.log(JSON.stringify(JSON.parse(line).structured));
"""


def random_double(rng):
    kinds = [
        struct.unpack("d", rng.randbytes(8))[0],
        struct.unpack("f", rng.randbytes(4))[0],
        rng.getrandbits(52) / 4,
        float(f"{rng.randrange(1000)}e{rng.randint(-12, 25)}"),
        rng.fraction(),
    ]
    return rng.choice([double for double in kinds if math.isfinite(double)])


def random_value(rng, depth):
    if depth and rng.random() < 0.6:
        items = [random_value(rng, depth - 1) for _ in range(rng.randrange(6))]
        return rng.choice([items, {rng.choice(KEYS) + rng.choice(KEYS): item for item in items}])
    return rng.choice(
        [None, True, rng.name(), rng.choice(KEYS), random_double(rng), rng.randint(1 - 2**53, 2**53 - 1)]
    )


def assert_hashes(ctxseal, contents, canonical_forms):
    printed = ctxseal.run("arp", "hash", ctxseal.write("contents", *contents)).decode().split()
    for ours, canonical in zip(printed, canonical_forms, strict=True):
        assert ours == hashlib.sha256(b"\n" + canonical).hexdigest(), canonical


@pytest.mark.parametrize("seed", range(4))
def test_numbers_are_spelled_as_node_spells_them(ctxseal, seed):
    rng = Awkward(seed)
    contents = [
        {"structured": {"n": [rng.getrandbits(80), *(random_double(rng) for _ in range(50))]}}
        for _ in range(500)
    ]
    lines = "\n".join(map(json.dumps, contents)).encode()
    node = subprocess.run(["node", "-e", NODE], input=lines, capture_output=True, check=True)
    assert_hashes(ctxseal, contents, node.stdout.splitlines())


@pytest.mark.parametrize("seed", range(4))
def test_documents_are_canonicalized_as_rfc8785_does(ctxseal, seed):
    rng = Awkward(seed)
    contents = [{"structured": {"value": random_value(rng, 4)}} for _ in range(500)]
    assert_hashes(ctxseal, contents, [rfc8785.dumps(content["structured"]) for content in contents])
