"""Real reverse proxies on this machine, set up by the files in deploy/."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.needs import unavailable
from tests.processes import free_port, wait_until

ROOT = Path(__file__).parents[2]


def program(name):
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=search) or unavailable(f"{name} is not installed")


def replaced(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        wait_until(lambda: process.poll() is not None or listens(port))
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def nginx(location, port):
    """Serves a `location` block within a site that logs everything to ./nginx/*.log."""
    folder = Path("nginx").resolve()
    folder.mkdir()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log {folder}/error.log;"
        f"events {{}} http {{ access_log {folder}/access.log; {temporary}"
        f"server {{ listen 127.0.0.1:{port};\n{location} }} }}"
    )
    with running([program("nginx"), "-c", folder / "conf"], port, folder / "output.log"):
        yield


@contextmanager
def caddy(environment, port, upstream_port):
    """Gives the root certificate: Caddy signs for itself here, and asks no outside authority."""
    folder = Path("caddy").resolve()
    folder.mkdir()
    local = (
        "admin off\nlocal_certs\nskip_install_trust\ndefault_bind 127.0.0.1\n"
        f"http_port {free_port()}\nhttps_port {port}"
    )
    text = replaced((ROOT / "deploy/Caddyfile").read_text(encoding="utf-8"), "admin off", local)
    (folder / "Caddyfile").write_text(replaced(text, "app:8000", f"127.0.0.1:{upstream_port}"))
    log = folder / "output.log"
    own_home = environment | {"HOME": str(folder)}
    with running([program("caddy"), "run"], port, log, cwd=folder, env=own_home):
        wait_until(lambda: "certificate obtained" in log.read_text())
        yield next(folder.rglob("root.crt"))
