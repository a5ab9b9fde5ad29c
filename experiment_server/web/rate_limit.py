"""A limit on requests per client address. Addresses stay in memory, and only for minutes."""

import time

from categorylab.experiment_server.errors import Refusal

_FORGET_AFTER_S = 300


class RateLimit:
    """A token bucket for each address. A race between threads costs at most a token."""

    def __init__(self, burst: int, per_second: float) -> None:
        self.burst = burst
        self.per_second = per_second
        self._buckets: dict[str | None, tuple[float, float]] = {}
        self._since = time.monotonic()

    def take(self, address: str | None) -> None:
        now = time.monotonic()
        if now - self._since > _FORGET_AFTER_S:
            self._buckets, self._since = {}, now
        tokens, at = self._buckets.get(address, (self.burst, now))
        tokens = min(self.burst, tokens + (now - at) * self.per_second)
        if tokens < 1:
            raise Refusal(
                429,
                "too-many-requests",
                f"One address may make {self.burst} such requests at once, then "
                f"{self.per_second:g} a second. Please wait a moment.",
            )
        self._buckets[address] = (tokens - 1, now)
