"""Where studies are kept: in memory, in an SQLite file, or in PostgreSQL for several machines to share."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage, InMemoryStorage, RDBStorage
from sqlalchemy.exc import SQLAlchemyError

from toolkit.errors import InputError
from toolkit.extras import naming_extras

LOCKS = 0x636B6974
"""Keeps our advisory locks apart from those of the database's other users."""
CONNECT_SECONDS = 5
KEEPALIVE = {"idle": 30, "interval": 10, "count": 3}
"""So that each end notices within a minute that the other's machine has vanished."""


class Storage:
    """In memory. With only one process at work, every trial that is found open is its own to finish."""

    place = "memory"

    def backend(self) -> BaseStorage:
        return InMemoryStorage()

    def session(self) -> AbstractContextManager[None]:
        """Claims last until the end of this block, or of this process. The database's errors become short ones."""
        return nullcontext()

    def turn(self) -> AbstractContextManager[None]:
        """Within this block, no other process adds a trial."""
        return nullcontext()

    def claim(self, trial_id: int) -> bool:
        """False if another living process is running this trial."""
        return True

    def release(self, trial_id: int) -> None:
        pass


class Sqlite(Storage):
    def __init__(self, path: Path) -> None:
        self.path, self.place = path.resolve(), f"sqlite:///{path}"

    def backend(self) -> BaseStorage:
        with closing(sqlite3.connect(self.path)) as database:
            if database.execute("pragma quick_check").fetchone() != ("ok",):
                raise self._damaged()
        return RDBStorage("sqlite://", {"creator": lambda: sqlite3.connect(self.path, check_same_thread=False)})

    @contextmanager
    def session(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, SQLAlchemyError, StorageInternalError) as error:
            if getattr(_cause(error), "sqlite_errorcode", 0) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged() from None
            raise OSError(f"Cannot use {self.path}: {_cause(error)}") from None

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is damaged. Restore it from a copy, or remove it to start its studies again.")


class Postgres(Storage):
    """A trial is claimed by an advisory lock, which the server frees as soon as its holder is gone.

    Optuna's heartbeats would wait out a grace period, fail the trial and add another, and mistake a pause for a crash.
    """

    def __init__(self, url: str) -> None:
        self.place, self._password = _without_password(url)

    def backend(self) -> BaseStorage:
        return RDBStorage("postgresql+psycopg://", {"creator": self._connect, "pool_pre_ping": True})

    @contextmanager
    def session(self) -> Iterator[None]:
        with naming_extras():
            import psycopg
        try:
            with closing(self._connect(autocommit=True)) as self._locks:
                for name, value in KEEPALIVE.items():
                    self._locks.execute("select set_config(%s, %s, false)", [f"tcp_keepalives_{name}", str(value)])
                yield
        except (psycopg.Error, SQLAlchemyError, StorageInternalError) as error:
            cause = str(_cause(error)).strip().splitlines()[0].rstrip(".")
            raise InputError(f"Cannot use {self.place}: {cause}. Check tune.storage and the server.") from None

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._lock("pg_advisory_lock", 0)
        yield  # an error ends the session, and the lock with it
        self.release(0)

    def claim(self, trial_id: int) -> bool:
        return self._lock("pg_try_advisory_lock", trial_id)

    def release(self, trial_id: int) -> None:
        self._lock("pg_advisory_unlock", trial_id)

    def _lock(self, function: str, key: int) -> Any:
        return self._locks.execute(f"select {function}(%s::int, %s::int)", [LOCKS, key]).fetchone()[0]

    def _connect(self, **options: Any) -> Any:
        import psycopg

        options |= {f"keepalives_{name}": value for name, value in KEEPALIVE.items()}
        return psycopg.connect(self.place, password=self._password, connect_timeout=CONNECT_SECONDS, **options)


def open_storage(place: Path | str | None) -> Storage:
    """A path is an SQLite file, and text is a PostgreSQL URL."""
    if place is None:
        return Storage()
    if isinstance(place, Path):
        return Sqlite(place)
    if not (scheme := re.match(r"postgres(ql)?(\+\w+)?://", place)):
        raise InputError("tune.storage must be a URL like postgresql://user@host/database. Leave it out for SQLite.")
    return Postgres("postgresql://" + place[scheme.end() :])


def _without_password(url: str) -> tuple[str, str | None]:
    """The URL as it may be shown. A password may follow the user or be a parameter, and need not be escaped."""
    password = None
    for pattern in (r"(.*[?&])password=([^&]*)&?(.*)", r"(\w+://[^:/]*):(.*)(@.*)"):
        if found := re.fullmatch(pattern, url, re.DOTALL):
            url, password = found[1] + found[3], unquote(found[2])
    return url.rstrip("?&"), password


def _cause(error: BaseException) -> BaseException:
    """The driver's own error, without the statement that its wrappers add."""
    return _cause(error.__cause__) if error.__cause__ else error
