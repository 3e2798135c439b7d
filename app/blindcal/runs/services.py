"""What commands, pages and workers all need."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Protocol, Self, TypeVar, cast

from blindcal.db.database import Database
from blindcal.db.migrate import migrate
from blindcal.environment import Environment
from blindcal.files.store import FileStore
from blindcal.judges.keyring import Keyring
from blindcal.runs.creation.unfinished import remove_abandoned

Work = TypeVar("Work", bound=Callable[..., Any])


class Watched(Protocol):
    @property
    def is_alive(self) -> bool: ...


class OtherProcess(Watched, Protocol):
    def call(self, work: Callable[..., Any], *args: Any, **options: Any) -> Any: ...


@dataclass(frozen=True)
class Services:
    environment: Environment
    database: Database
    files: FileStore
    keyring: Keyring
    worker_process: OtherProcess | None = None
    work_waits: threading.Event = field(default_factory=threading.Event, compare=False)
    """Wakes this process's worker, which would otherwise find the work at its next look."""

    @classmethod
    def open(cls, environment: Environment) -> Self:
        database = Database(environment.database_url)
        migrate(database)
        remove_abandoned(database)
        files = FileStore(environment.data_dir / "files")
        return cls(environment, database, files, Keyring(environment.secret))


def in_worker_process(work: Work) -> Work:
    """For long computing, which would slow every page. Without that process it is done here.

    Its first argument is the services. The others and its result must be fit to pickle.
    """

    @wraps(work)
    def placed(services: Services, *args: Any, **options: Any) -> Any:
        if (process := services.worker_process) and process.is_alive:
            return process.call(placed, *args, **options)
        return work(services, *args, **options)

    return cast(Work, placed)
