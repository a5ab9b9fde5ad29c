"""How a server process is set up."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from categorylab.experiment_server.errors import UserError


def is_loopback(host: str) -> bool:
    return re.fullmatch(r"(::ffff:)?127[.0-9]+|::1|localhost", host) is not None


@dataclass(frozen=True)
class Settings:
    database: str | None = None
    studies_folder: Path | None = None
    # The address that participants use, where one reverse proxy stands in front of the server.
    public_url: str | None = None
    host: str = "127.0.0.1"
    workers: int = 1

    def __post_init__(self) -> None:
        address = urlsplit(self.public_url or "")
        if self.public_url and (address.scheme not in ("http", "https") or not address.netloc):
            raise UserError("`public_url=` must be a whole URL, such as https://lab.example/study.")

    @property
    def is_public(self) -> bool:
        return bool(self.public_url) or not is_loopback(self.host)

    @property
    def prefix(self) -> str:
        """The subpath under which the server appears, or nothing."""
        return urlsplit(self.public_url or "").path.rstrip("/")
