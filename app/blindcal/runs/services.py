"""What commands, pages and workers all need."""

from dataclasses import dataclass
from typing import Self

from blindcal.db.database import Database
from blindcal.db.migrate import migrate
from blindcal.environment import Environment
from blindcal.files.store import FileStore
from blindcal.judges.keyring import Keyring
from blindcal.runs.creation.unfinished import remove_abandoned


@dataclass(frozen=True)
class Services:
    environment: Environment
    database: Database
    files: FileStore
    keyring: Keyring

    @classmethod
    def open(cls, environment: Environment) -> Self:
        database = Database(environment.database_url)
        migrate(database)
        remove_abandoned(database)
        files = FileStore(environment.data_dir / "files")
        return cls(environment, database, files, Keyring(environment.secret))
