"""PostgreSQL as it is found: named in libpq's ways, behind a pooler, and with settings of its own."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

from reporter import Archive
from reporter.errors import ReporterError
from reporter.store.location import hide_password, parse_location
from reporter.store.store import Store
from tests.store import known_archive
from tests.store.builders import PASSWORD, add, execute, paths


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def place(new_location):
    """An archive with one run, and the parts of its address."""
    location = new_location("postgresql")
    add(Store(location, create=True))
    return conninfo_to_dict(location)


@pytest.fixture
def pgbouncer(new_location):
    """A new archive behind a pool of one connection, which every transaction therefore shares."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed (apt-get install pgbouncer)")
    location = new_location("postgresql")
    server, port = conninfo_to_dict(location), free_port()
    schema = server["options"].rpartition("=")[2]
    execute(
        location,
        f"CREATE ROLE {schema} LOGIN PASSWORD '{PASSWORD}'",
        f"ALTER SCHEMA {schema} OWNER TO {schema}",
        f"ALTER SCHEMA {schema} RENAME TO {schema}_runs",
        f"ALTER ROLE {schema} IN DATABASE postgres SET search_path = {schema}_runs",  # as the manual says
    )
    with tempfile.TemporaryDirectory(prefix="reporter-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"{schema}" "{PASSWORD}"\n')
        Path(folder, "pool.ini").write_text(
            f"[databases]\nruns = host=127.0.0.1 port={server['port']} dbname=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, "pool.ini"], cwd=folder, user=user, stderr=subprocess.PIPE) as pool:
            try:
                assert any(b"process up" in line for line in pool.stderr)
                yield f"postgresql://{schema}:{PASSWORD}@127.0.0.1:{port}/runs"
            finally:
                pool.kill()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://db:5432/runs?user=me@corp.example",
        "postgresql://me@a:5432,b:5433/runs?target_session_attrs=read-write",
        "postgresql://me:p%40ss@[::1]:5432,db/runs",
        "postgresql:///runs?host=/var/run/postgresql&password=a+b",
        "postgresql://%2Fvar%2Frun/r%C3%A9sultats?options=-c%20search_path%3Dx",
        "postgres://me@db/runs@2026",
        "postgresql://",
    ],
)
def test_a_url_means_what_libpq_reads(url):
    assert conninfo_to_dict(parse_location(url)) == conninfo_to_dict(url)
    assert ("***" in hide_password(url)) == ("password" in conninfo_to_dict(url))


@pytest.mark.parametrize(
    ("url", "meant"),
    [
        ("postgresql+psycopg2://me@corp:100%@db/runs", "user=me@corp password=100% host=db dbname=runs"),
        ("postgresql://db/runs?options=-c+search_path=x", "host=db dbname=runs options='-c search_path=x'"),
        ("postgresql:///runs?host=a:1&host=b:2", "dbname=runs host=a,b port=1,2"),
        ("postgresql://me@db?password=p@ss", "user=me host=db password=p@ss"),
    ],
)
def test_what_only_the_first_release_read_still_works(url, meant):
    assert conninfo_to_dict(parse_location(url)) == conninfo_to_dict(meant)


def test_a_connection_string_is_postgresql_and_no_file(place, tmp_path):
    text = " ".join(f"{key}={value}" for key, value in place.items())
    assert paths(Store(text, create=True).runs()) == ["wake/v1"]
    Path("reporter.toml").write_text(f"archive = '{text}'")
    assert Archive().verify()["runs"][0]["run"] == "wake/v1"
    assert PASSWORD not in repr(Archive())
    assert [path.name for path in tmp_path.iterdir()] == ["reporter.toml"]


@pytest.mark.parametrize("text", ["Server=db;Pwd=hush", "host=db password=a hush", "dbname=a password='hush"])
def test_a_connection_string_that_libpq_cannot_read_is_refused(text, tmp_path):
    with pytest.raises(ReporterError, match="postgresql://USER") as caught:
        Store(text, create=True)
    assert ("hush" in str(caught.value), list(tmp_path.iterdir())) == (False, [])


def test_a_file_that_is_named_like_one_still_opens():
    add(Store("user=me/runs.db", create=True))
    Path("user=me/runs.db").rename("dbname=runs")
    assert paths(Store("dbname=runs").runs()) == ["wake/v1"]


def test_the_second_host_serves_a_user_named_like_an_address(place, postgres_server):
    execute(f"{postgres_server}/postgres", f"CREATE ROLE \"me@corp\" LOGIN SUPERUSER PASSWORD '{PASSWORD}'")
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        hosts = f"127.0.0.1:{down.getsockname()[1]},127.0.0.1:{place['port']}"
        url = f"postgresql://{hosts}/postgres?user=me@corp&password={PASSWORD}&options={place['options']}"
        assert paths(Store(url).runs()) == ["wake/v1"]


def test_behind_pgbouncer(pgbouncer):
    store = Store(pgbouncer, create=True)
    known_archive.fill(store)
    known_archive.fill_additions(store)
    known_archive.assert_has_additions(pgbouncer)
    assert paths(store.runs()) == ["唤醒/v1", "fruit/a"]


def test_a_servers_own_formats_change_no_value(new_location):
    odd = "DateStyle=SQL,DMY extra_float_digits=-3 bytea_output=escape TimeZone=America/St_Johns"
    plain = new_location("postgresql")
    location = plain + "".join(f"%20-c{setting}" for setting in odd.split())
    store = Store(location, create=True)
    known_archive.fill(store)
    known_archive.fill_additions(store)
    known_archive.assert_has_additions(location)
    known_archive.assert_filled(location)


def test_a_servers_timeouts_do_not_cut_the_wait_for_the_lock_short(new_location):
    location = new_location("postgresql")
    Store(location, create=True)
    timeouts = ("statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout")
    store = Store(location + "".join(f"%20-c{name}%3D300" for name in timeouts))
    waited = "SELECT count(*) FROM pg_locks WHERE NOT granted AND waitstart < now() - interval '0.4 s'"
    with ThreadPoolExecutor(1) as pool:
        with store._database.transaction("write"):
            added = pool.submit(add, store)
            while not added.done() and execute(location, waited) == [(0,)]:
                time.sleep(0.1)
        assert added.result().path == "wake/v1"
