"""Places for archives. Every test that takes `location` runs on SQLite and on a real PostgreSQL."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.store.builders import PASSWORD, execute


def _postgres_binaries():
    on_path = shutil.which("initdb")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not installed and not on_path:
        pytest.skip("PostgreSQL's binaries are not installed (apt-get install postgresql)")
    return (installed[-1] if installed else Path(on_path).resolve()).parent


@pytest.fixture(scope="session")
def postgres_server():
    """The URL, less a database, of a server of this process's own."""
    binaries = _postgres_binaries()
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="reporter-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [binaries / program, "--pgdata=data", *arguments]
            return subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True, timeout=90)

        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        # MD5, as checking a password by SCRAM would take most of each connection's time.
        account = ["--username=tester", "--pwfile=password", "--auth=md5"]
        made = run("initdb", *account, "--encoding=UTF8", "--locale=C", "--no-sync")
        assert made.returncode == 0, made.stderr
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        # Not UTC, so that a time which lost its offset would show.
        options = f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=Asia/Shanghai"
        started = run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            assert started.returncode == 0, Path(folder, "log").read_text()
            yield f"postgresql://tester:{PASSWORD}@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def new_location(request, tmp_path):
    """Makes a place for an archive that does not exist yet."""

    def make(backend):
        name = f"archive_{secrets.token_hex(4)}"
        if backend == "sqlite":
            return str(tmp_path / f"{name}.db")
        server = request.getfixturevalue("postgres_server")
        execute(f"{server}/postgres", f"CREATE SCHEMA {name}")
        return f"{server}/postgres?options=-csearch_path%3D{name}"

    return make


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture
def location(backend, new_location):
    return new_location(backend)
