"""A load generator that is light enough to share two cores with the server. Loopback only."""

import asyncio
import json
import random
import re
import secrets
import time
from collections.abc import Awaitable, Sequence
from typing import Protocol


class Saver(Protocol):
    def save_trial(self) -> Awaitable[None]: ...


class Connection:
    def __init__(self, port: int) -> None:
        self.port = port
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def request(self, method: str, path: str, body: bytes = b"") -> bytes:
        reader, writer = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        self.streams = reader, writer
        start = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
        start += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(start.encode() + body)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        content = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        if b"connection: close" in head:
            self.close()
        if head[9:12] != b"200":
            raise RuntimeError(f"{path}: {head[9:12].decode()} {content[:200]!r}")
        return content

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None


class Guesser(Connection):
    """A real, not simulated, participant who guesses and so never reaches criterion."""

    buttons = ("left", "right")
    timing: dict[str, float] = {}

    def __init__(self, port: int, study: str) -> None:
        super().__init__(port)
        self.study, self.token = study, secrets.token_hex(16)
        self.step, self.on_trial = 0, False

    async def start(self) -> None:
        body = json.dumps({"token": self.token}).encode()
        await self.request("POST", f"/s/{self.study}/start", body)

    async def save_trial(self) -> None:
        while True:
            was_trial = self.on_trial
            answer = {"response": random.choice(self.buttons)} if was_trial else {}
            message = {"token": self.token, "step": self.step, "answer": answer, "rt_ms": 812.4}
            body = json.dumps(message | {"feedback_ms": 31.2, "timing": self.timing}).encode()
            reply = await self.request("POST", f"/s/{self.study}/respond", body)
            self.step, self.on_trial = self.step + 1, b'"learn"' in reply[:50]
            if was_trial:
                return


class TimedGuesser(Guesser):
    """The same in the general task, whose browser reports what each part of a trial lasted."""

    buttons = ("1", "2")
    timing = {"stimulus_ms": 812.4, "feedback_late_ms": 31.2, "feedback_duration_ms": 1200.1}
    timing |= {"gap_ms": 399.9}


async def flat_out(people: Sequence[Saver], trials_each: int) -> float:
    """Trials a second, when everyone answers the moment that they can."""

    async def answer(person: Saver) -> None:
        for _ in range(trials_each):
            await person.save_trial()

    start = time.perf_counter()
    await asyncio.gather(*map(answer, people))
    return len(people) * trials_each / (time.perf_counter() - start)


async def paced(people: Sequence[Saver], seconds: int, every: int = 1) -> list[float]:
    """Each trial's wait, from when it was due, at one trial `every` so many seconds."""
    waits = []

    async def answer(person: Saver) -> None:
        first = time.perf_counter() + every * random.random()
        for second in range(0, seconds, every):
            await asyncio.sleep(first + second - time.perf_counter())
            await person.save_trial()
            waits.append(time.perf_counter() - first - second)

    await asyncio.gather(*map(answer, people))
    return waits
