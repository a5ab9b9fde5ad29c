"""Keeps a slow client, or a slow dashboard, from holding up anyone else.

Each request has a thread of its own, which is cheap while it waits for the network. Only a few at
a time may work, and a request takes its turn only once it has arrived whole.
"""

from collections.abc import Iterable
from contextlib import closing, suppress
from io import BytesIO
from queue import SimpleQueue
from tempfile import SpooledTemporaryFile
from typing import IO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wsgi import FileWrapper

from categorylab.experiment_server import limits

# Requests that may work at once. Participants' turns are shared out among the server's processes,
# since each turn may need a connection, and PostgreSQL allows 100 by default.
PARTICIPANTS_TURNS = 32
LEAST_TURNS = 8


class Lane:
    def __init__(self, most_bytes: int, turns: int = LEAST_TURNS) -> None:
        self.most_bytes = most_bytes
        # A semaphore, but several times faster than threading's.
        self.turns: SimpleQueue[None] = SimpleQueue()
        for _ in range(turns):
            self.turns.put(None)


def participants_turns(workers: int) -> int:
    return max(PARTICIPANTS_TURNS // workers, LEAST_TURNS)


def in_lanes(app: WSGIApplication, workers: int = 1) -> WSGIApplication:
    participants = Lane(limits.REQUEST_BYTES, participants_turns(workers))
    others = {"admin": Lane(limits.UPLOAD_BYTES), "health": Lane(0)}

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        lane = others.get(environ["PATH_INFO"][1:].partition("/")[0], participants)
        with _whole_body(environ, lane.most_bytes) as environ["wsgi.input"]:
            lane.turns.get()
            try:
                answer = app(environ, start_response)
            finally:
                lane.turns.put(None)
        if isinstance(answer, FileWrapper):
            return answer
        # A list is handed to the network in one piece, without this thread.
        with closing(answer):  # type: ignore[type-var]
            return list(answer)

    return serve


def _whole_body(environ: WSGIEnvironment, most: int) -> IO[bytes]:
    """One that is too long is not read to its end: its length makes the application refuse it."""
    source, announced = environ["wsgi.input"], environ.get("CONTENT_LENGTH")
    if announced:
        wanted = int(announced) if int(announced) <= most else 0
    else:
        wanted = most + 1 if environ["REQUEST_METHOD"] == "POST" else 0
    body: IO[bytes] = BytesIO()
    if wanted > limits.REQUEST_BYTES:
        body = SpooledTemporaryFile(limits.REQUEST_BYTES)  # noqa: SIM115
    length = 0
    with suppress(OSError):  # the client has gone, and the application finds the body cut short
        while length < wanted and (part := source.read(min(wanted - length, 64 * 1024))):
            length += body.write(part)
    body.seek(0)
    environ["CONTENT_LENGTH"] = announced or str(length)
    environ.pop("HTTP_TRANSFER_ENCODING", None)
    environ.pop("wsgi.input_terminated", None)
    return body
