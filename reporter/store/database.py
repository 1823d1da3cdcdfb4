"""What the store needs from a database: transactions, and failures told in the user's terms."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.exc import SQLAlchemyError, StatementError

from reporter.errors import ArchiveError, InputError, NoArchiveError, ReporterError, quoted_list
from reporter.store.tables import RUNS

LOCK_WAIT_SECONDS = 300
_UNCHANGED = "Nothing was changed."
RECOVERY = "SQLite's own `.recover` may find more; the manual's page on the archive has the steps."

# `probe` reads what may be someone else's database. `define` writes, and may create or alter tables.
Access = Literal["probe", "read", "write", "define"]
FailureKind = Literal["damaged", "read-only", "full", "busy", "foreign", "bad-value", "other"]


class _ProblemError(ArchiveError):
    """A failure of the archive. `problem` says what is wrong, without naming the run or the archive."""

    def __init__(self, problem: str, message: str | None = None) -> None:
        super().__init__(message or problem)
        self.problem = problem


class DamageError(_ProblemError):
    """Something stored does not read back. `run` names the run, where it is known."""

    run: str | None = None


class ReadOnlyError(_ProblemError):
    """This user may not change the archive."""


@contextmanager
def one_by_one(stored: list[str]) -> Iterator[None]:
    """Makes a failure name the runs in `stored`, for work that stores one in each transaction.

    A failure names them.
    """
    try:
        yield
    except ReporterError as error:
        if stored:
            before = str(error).replace(f" {_UNCHANGED}", "")
            error.args = (
                f"{before} Runs that were stored before that, and stay: {quoted_list(stored)}. "
                "Running it again adds only the others.",
            )
        raise


class Database(ABC):
    """A database that can hold an archive.

    Each transaction has a connection of its own, so nothing stays open between calls.
    """

    driver_error: type[Exception]
    can_stand_in = False
    # Of what an upgrade left behind, which is never changed.
    is_backup = False
    who_can_upgrade = "Someone who can write to it and to its folder"

    def __init__(self, display: str) -> None:
        self.display = display
        # Of an older revision that could not be upgraded, and is read as it is.
        self.is_outdated = False
        # The damage that reading goes round, once `salvage` has been called.
        self.losses: list[str] | None = None

    @contextmanager
    def transaction(self, access: Access) -> Iterator[Connection]:
        """A connection in a transaction.

        A reader sees one state of the archive throughout. Writers take turns.
        """
        try:
            with self._open(access) as connection, connection.begin():
                self._begin(connection, access)
                yield connection
        except (SQLAlchemyError, self.driver_error, OSError, UnicodeError) as error:
            cause = error.orig if isinstance(error, StatementError) and error.orig else error
            # Not chained: a driver's exception may quote the address it was given.
            raise self._explain(cause) from None

    def missing(self) -> InputError:
        return NoArchiveError(
            f"There is no archive at {self.display}. Start one with `reporter record FILE`, "
            "or name another with --archive."
        )

    def foreign(self) -> InputError:
        return InputError(
            f"{self.display} is not a reporter archive, and was left as it is. Name another with --archive."
        )

    def _explain(self, error: BaseException) -> ReporterError:
        failure = "bad-value" if isinstance(error, UnicodeEncodeError) else self._classify(error)
        reason = self._reason(error)
        archive = f"archive {self.display}"
        match failure:
            case "foreign":
                return self.foreign()
            case "damaged":
                advice = "Restore a backup, or save what can be read with `reporter copy --to NEW.db`."
                if self.losses is not None:
                    advice = f"Restore a backup. {RECOVERY}" if self.can_stand_in else "Restore a backup."
                return DamageError(reason, f"The {archive} is damaged: {reason}. {advice}")
            case "read-only":
                return ReadOnlyError(reason, f"The {archive} is read-only: {reason}. {_UNCHANGED}")
            case "full":
                return ArchiveError(
                    f"Cannot write to the {archive}: {reason}. {_UNCHANGED} "
                    "If the disk is full, make room and try again."
                )
            case "busy":
                return ArchiveError(
                    f"Another program has kept the {archive} locked for {LOCK_WAIT_SECONDS} seconds. "
                    "Try again when it has finished."
                )
            case "bad-value":
                return InputError(f"The {archive} cannot hold this name or text: {reason}.")
            case "other":
                return ArchiveError(f"Cannot use the {archive}: {reason}.")

    def _reason(self, error: BaseException) -> str:
        text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        return " ".join(text.partition("\n")[0].split()).rstrip(".")[:300]

    @abstractmethod
    def prepare(self, *, create: bool) -> None:
        """Refuse a location that cannot hold an archive, or make room for a new one."""

    @abstractmethod
    def table_names(self, connection: Connection) -> set[str]:
        """The tables and views, whoever made them."""

    @abstractmethod
    def insert_many(self, connection: Connection, table: Table, rows: list[tuple[object, ...]]) -> None:
        """Insert plain numbers and text, a value for each column, by the driver's fastest way."""

    @abstractmethod
    def back_up(self, connection: Connection, revision: str) -> str:
        """Copy the archive, which `connection` has locked and not yet changed. Returns where the copy is."""

    @abstractmethod
    def backups_holding(self, connection: Connection, checksums: Sequence[str]) -> list[str]:
        """Where those of `back_up` are that hold samples with one of these checksums, or cannot be read."""

    @abstractmethod
    def share(self, connection: Connection, new_tables: set[str]) -> None:
        """Let whoever may use the archive use these tables too."""

    def last_key(self, connection: Connection) -> int:
        """A key that no run exceeds."""
        return connection.scalar(select(func.max(RUNS.c.id))) or 0

    def salvage(self) -> None:
        """From now on, read what can be read of a database whose own structure is damaged."""
        self.losses = []

    def stand_in(self, connection: Connection) -> None:
        """Show this connection the tables and columns that an older archive lacks, as empty."""
        raise NotImplementedError

    @abstractmethod
    def integrity_problems(self, connection: Connection) -> list[str]:
        """What the database finds wrong with its own structure."""

    @abstractmethod
    def _open(self, access: Access) -> Connection: ...

    @abstractmethod
    def _begin(self, connection: Connection, access: Access) -> None: ...

    @abstractmethod
    def _classify(self, error: BaseException) -> FailureKind: ...
