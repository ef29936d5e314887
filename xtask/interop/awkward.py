"""Seeded values on which implementations tend to differ."""

import random
import uuid
from datetime import UTC, datetime, timedelta, timezone

NAMES = ["agent", "agent-α", "étude", "e\u0301tude", "東京", "🦀", 'q"\\\n\u2028', "\u212b\x7f", "x" * 300]
FLOATS = [0.0, 1.0, 1e-7, 1e-5, 0.0001, 5e-324, 0.6756362915039062, 0.09090909090909091]


class Awkward(random.Random):
    def id(self):
        return uuid.UUID(int=self.getrandbits(128), version=4)

    def digest(self):
        return self.randbytes(32).hex()

    def digests(self):
        return [self.digest() for _ in range(self.randrange(4))] * self.randint(1, 2)

    def name(self):
        return self.choice(NAMES)

    def maybe(self, value):
        return self.choice([value, None])

    def fraction(self):
        return self.choice([self.choice(FLOATS), self.random(), self.random() * 10 ** -self.randrange(30)])

    def time(self):
        micros = self.choice([0, 120_000, 999_999, self.randrange(10**6)])
        instant = datetime.fromtimestamp(self.randrange(10**5, 4 * 10**9), UTC).replace(microsecond=micros)
        return instant.astimezone(timezone(timedelta(minutes=self.choice([0, -480, 330, 765]))))
