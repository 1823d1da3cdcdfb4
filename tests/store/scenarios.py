"""What tests need a separate process for: python -m tests.store.scenarios NAME ARGUMENT...

With no name, it forks a process for each request on its standard input, which spares them the imports.
"""

import gc
import json
import multiprocessing
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

from reporter.errors import InputError, ReporterError
from reporter.store import schema
from reporter.store import store as store_module
from reporter.store.store import Store

WRITERS = 16


def die_in_mid_write(location):
    from tests.store.builders import add, make_samples

    # By then the samples are written, and are too large for SQLite's cache: the file itself has changed.
    store_module.write_summary = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    add(Store(location), "other/killed", samples=make_samples(600_000))


def record_with_little_room(location, rows):
    from tests.store.builders import add, make_samples

    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
    add(Store(location), "wake/large", samples=make_samples(int(rows)))


def die_in_mid_upgrade(location, step):
    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    def migrate_and_die(connection, revision, migrate=schema.migrate):
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA cache_size = 1")  # so that the file itself changes
        migrate(connection, revision)
        die()

    if step == "backup":
        Path.replace = die
    schema.migrate = migrate_and_die
    Store(location)


def upgrade_with_little_room(location, size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), int(size)))
    verify_then_edit(location)


def verify_then_edit(location):
    store = Store(location)
    print(sum(verdict.problem is None for verdict in store.verify()), "runs are whole")
    store.edit(store.find("fruit/a"), note="needs the upgrade")


def use_released_read_only(location, folder):
    from reporter import Archive

    archive = Archive(location)
    runs = archive.runs()
    run = f"{runs.experiment[0]}/{runs.name[0]}"
    done = {
        "listed": len(runs),
        "reported": archive.report(run).to_dict()["run"]["name"] == runs.name[0],
        "whole": archive.verify()["passed"],
        "copied": len(archive.copy(f"{folder}/copy.db")["copied"]),
    }
    print(json.dumps(done))
    archive.edit(run, note="needs the upgrade")


def record_at_once(location):
    """Each writer records a run of its own, one that all share, and one under a name that all want."""
    from tests.store.builders import add, assert_same_samples, make_samples, make_summary

    context = multiprocessing.get_context("fork")
    start, finished = context.Barrier(WRITERS + 1), context.Event()

    def write(number):
        start.wait()
        store = Store(location, create=True)
        add(store, f"separate/run-{number}")
        add(store, "shared/same")
        add(store, "contested/name", identity=str(number), rename=True)

    def read():
        start.wait()
        while not finished.wait(0.1):
            with suppress(InputError):  # no archive yet
                check_newest_runs(Store(location))
        check_newest_runs(Store(location))

    def check_newest_runs(store):
        runs = store.runs(last=3)
        assert store.summaries(runs) == [make_summary()] * len(runs)
        for run in runs:
            assert_same_samples(store.samples(run), make_samples())

    writers = [context.Process(target=write, args=(number,)) for number in range(WRITERS)]
    reader = context.Process(target=read)
    for process in (*writers, reader):
        process.start()
    for writer in writers:
        writer.join()
    finished.set()
    reader.join()
    assert [process.exitcode for process in (*writers, reader)] == [0] * (WRITERS + 1)


def use_read_only(location):
    from tests.store.builders import add, assert_same_samples, make_samples, make_summary

    store = Store(location, create=True)
    run = store.find("v1")
    assert_same_samples(store.samples(run), make_samples())
    store.cache(run, make_summary(f1=0.1))
    assert store.summaries(store.runs()) == [make_summary()]
    assert [verdict.problem for verdict in store.verify()] == [None]
    print("read")
    add(store, "wake/v2")


def modules_of_listing(location):
    store = Store(location)
    store.summaries([*store.runs(), store.find("@latest")])
    print(*sys.modules)


def modules_of_copying_samples(location, new_location):
    store = Store(location)
    run = store.find("@latest")
    Store(new_location, create=True).add(run, store.samples(run), store.summaries([run])[0], rename=False)
    print(*sys.modules)


def run(name, *arguments):
    try:
        globals()[name](*arguments)
    except ReporterError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)


def run_into(folder, request):
    for stream, name in ((sys.stdout, "stdout"), (sys.stderr, "stderr")):
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), stream.fileno())
    signal.alarm(300)
    run(*request)


def serve():
    """Answers each line of JSON (a folder for the output, a name, arguments) with the exit status."""
    import alembic.command  # noqa: F401

    import reporter.store.parquet
    import reporter.store.postgres  # noqa: F401
    from tests.store.builders import text

    text([])  # PyArrow imports pandas for its first array
    gc.freeze()
    for line in sys.stdin:
        folder, *request = json.loads(line)
        process = multiprocessing.get_context("fork").Process(target=run_into, args=(folder, request))
        process.start()
        process.join()
        print(process.exitcode, flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        run(*sys.argv[1:])
    else:
        serve()
