"""What Docker would build and run, built and run without it."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import urllib.error
import urllib.request
import venv
from pathlib import Path

import pytest
import yaml
from sqlalchemy import create_engine

from categorylab.experiment_server.storage.database import database_url
from tests import postgres
from tests.needs import unavailable
from tests.processes import answers, free_port, wait_until
from tests.server.proxies import ROOT, caddy, program, replaced, running
from tests.studies import short_lines

PASSWORD = 'p@ss:/?#%41 &$HOME "é+'
SECRETS = {
    "CATEGORYLAB_DOMAIN": "localhost",
    "CATEGORYLAB_ADMIN_PASSWORD": f"admin {PASSWORD}",
    "POSTGRES_PASSWORD": PASSWORD,
}
DOCKERFILE = (ROOT / "Dockerfile").read_text(encoding="utf-8")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of an environment that has the wheel and its dependencies, but no checkout."""
    folder = tmp_path_factory.mktemp("image")
    source = folder / "source"
    source.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, source)
    shutil.rmtree(source)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    pip = (sys.executable, "-m", "pip", "--python", python)
    run(*pip, "install", "--no-deps", "--no-index", "--no-compile", *folder.glob("*.whl"))
    # A folder named in a .pth file lends its packages, but not its own .pth files.
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return python.parent


def compose_config(secrets):
    """`docker compose config`, with .env.example filled in."""
    shutil.copy(ROOT / "docker-compose.yml", ".")
    filled = (ROOT / ".env.example").read_text(encoding="utf-8")
    for name, value in secrets.items():
        filled = replaced(filled, f"{name}=''", f"{name}='{value}'")
    Path(".env").write_text(filled, encoding="utf-8")
    bare = {"PATH": os.environ["PATH"]}
    command = [program("docker-compose"), "config"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=bare)


def test_the_wheel_works_outside_the_checkout(installed):
    command, port = installed / "categorylab", free_port()
    url = f"http://127.0.0.1:{port}"
    with running([command, "serve", "--port", str(port)], port, Path("log")):
        wait_until(lambda: answers(f"{url}/health"))
        for path in ("/s/lines-sampling", "/s/plankton-deterministic", "/admin"):
            page = urllib.request.urlopen(url + path).read().decode()
            assets = re.findall(r'"(/[^"]+\.(?:css|js)[^"]*)"', page)
            assert assets and all(answers(url + asset) for asset in assets)
        run(command, "simulate", "lines-sampling", "-n", "1", "--url", url)
    exported = run(command, "export", "lines-sampling", "--simulated", "-o", "out")
    assert "of 1 simulated participant" in exported
    assert Path("out/trials.csv").read_text().count('"test"') == 4 * 19


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(missing):
    refused = compose_config(SECRETS | {missing: ""})
    assert refused.returncode and "set it in .env" in refused.stderr


def test_the_composed_services_work_together(installed):
    if postgres.programs() is None:
        unavailable("PostgreSQL is not installed")
    config = compose_config(SECRETS)
    assert config.returncode == 0, config.stderr
    # The printed configuration doubles each dollar sign.
    services = yaml.safe_load(config.stdout.replace("$$", "$"))["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert services["app"]["user"] == "1000:1000"
    assert not str(services["app"]["volumes"]).count(":ro")
    assert re.search(r"^USER [1-9]\d*$", DOCKERFILE, re.MULTILINE)
    port, https_port = free_port(), free_port()
    local = DOCKERFILE.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1")
    health_check, serve = map(json.loads, re.findall(r"CMD (\[.*\])", local))
    short_lines()

    cluster = postgres.Cluster()
    (cluster.folder / "data/pg_hba.conf").write_text(
        "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
    )
    app = services["app"]["environment"] | {"PATH": str(installed), "HOME": str(Path.cwd())}
    app["CATEGORYLAB_DATABASE"] = replaced(
        app["CATEGORYLAB_DATABASE"], "database:5432", f"127.0.0.1:{cluster.port}"
    )
    with cluster, caddy(services["proxy"]["environment"], https_port, port) as root:
        assert services["database"]["environment"]["POSTGRES_PASSWORD"] == PASSWORD
        set_up_as_the_image_does(cluster, services["database"]["environment"])
        public = f"{app['CATEGORYLAB_PUBLIC_URL']}:{https_port}"
        link = f"{public}/s/short?PROLIFIC_PID=private-id"
        trust = ssl.create_default_context(cafile=root)
        with running(serve, port, Path("app.log"), env=app):
            wait_until(lambda: subprocess.run(health_check, env=app).returncode == 0)
            assert urllib.request.urlopen(link, context=trust).status == 200
            login = urllib.request.urlopen(f"{public}/admin", context=trust)
            assert "Secure" in login.headers["Set-Cookie"]
            trusting = app | {"SSL_CERT_FILE": str(root)}
            run("categorylab", "simulate", "short", "-n", "2", "--url", public, env=trusting)
            assert "sessions: 2" in run("categorylab", "backup", "-o", "backup", env=app)
        assert subprocess.run(health_check, env=app, capture_output=True).returncode == 1
        with pytest.raises(urllib.error.HTTPError, match="502"):
            urllib.request.urlopen(link, context=trust)

    proxy_log = Path("caddy/output.log").read_text()
    assert '"status":502' in proxy_log
    for private in ("private-id", "remote_ip", "p@ss"):
        assert private not in proxy_log + Path("app.log").read_text()


def set_up_as_the_image_does(cluster, environment):
    user, password = environment["POSTGRES_USER"], environment["POSTGRES_PASSWORD"]
    engine = create_engine(database_url(cluster.url), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        execute = connection.connection.cursor().execute
        execute(f"CREATE USER {user} PASSWORD '{password}'")
        execute(f"CREATE DATABASE {environment['POSTGRES_DB']} OWNER {user}")
    engine.dispose()
