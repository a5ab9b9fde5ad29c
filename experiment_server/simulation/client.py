"""An HTTP client that retries as the participant's browser does."""

import http.client
import json
import random
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from categorylab.experiment_server.errors import UserError

PATIENCE_S = 120


class Client:
    """One connection to one study. `url` is the server's address, or the study's link."""

    def __init__(self, url: str, study: str, patience: float = PATIENCE_S) -> None:
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise UserError("`url=` must be a whole URL, such as http://127.0.0.1:8000.")
        secure = address.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        self._connection = connect(address.netloc, timeout=15)
        self._path = address.path.rstrip("/").removesuffix(f"/s/{study}") + f"/s/{quote(study)}/"
        self.url = url
        self.patience = patience

    def post(self, route: str, message: Mapping[str, Any]) -> dict[str, Any]:
        """The server's reply. Faults are retried for `patience` seconds; a refusal is an error."""
        body, give_up, pause = json.dumps(message).encode(), time.monotonic() + self.patience, 0.1
        while True:
            try:
                headers = {"Content-Type": "application/json"}
                self._connection.request("POST", self._path + route, body, headers)
                response = self._connection.getresponse()
                content = response.read()
            except (OSError, http.client.HTTPException) as error:
                self._connection.close()
                fault = str(error)
            else:
                if response.status == 200:
                    return json.loads(content)
                fault = f"{response.status} {content[:300].decode(errors='replace').strip()}"
                if response.status < 500 and response.status != 429:
                    raise UserError(f"{self.url} refused a request: {fault}")
            if time.monotonic() > give_up:
                raise UserError(f"{self.url} has not answered for {self.patience:g} s: {fault}")
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, 2)

    def close(self) -> None:
        self._connection.close()
