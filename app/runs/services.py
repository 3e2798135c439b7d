"""What commands, pages and workers all need."""

from dataclasses import dataclass
from typing import Self

from app.db.database import Database
from app.db.migrate import migrate
from app.environment import Environment
from app.files.store import FileStore
from app.judging.keyring import Keyring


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
        files = FileStore(environment.data_dir / "files")
        return cls(environment, database, files, Keyring(environment.secret))
