"""The jobs of the Python reference, `astp`, that the benchmarks time."""

import hashlib
import json
import sys
import time
from pathlib import Path

from astp.core import context_v1, proof_of_record


def verify(file: str) -> None:
    assert proof_of_record.verify_proof_of_record(json.loads(Path(file).read_text())).failures == []


def prove(count: str) -> None:
    """Prints the seconds that one proof takes, and the root that it reaches."""
    hashes = [hashlib.sha3_256(n.to_bytes(4)).hexdigest() for n in range(int(count))]
    start = time.perf_counter()
    proof = context_v1.generate_context_inclusion_proof_v1(hashes, hashes[0])
    print(time.perf_counter() - start, proof.context_tree_root)


if __name__ == "__main__":
    {"verify": verify, "prove": prove}[sys.argv[1]](sys.argv[2])
