"""/healthz, which a container's health check and a load balancer ask."""

from flask import Flask
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from blindcal.accounts.access import public
from blindcal.db.database import Database
from blindcal.generation.models import WorkerLease
from blindcal.messages import Message, message
from blindcal.runs.services import Watched

NO_WORKER = message(
    "health_no_worker", "The worker has stopped. Read the server's log, then restart the server."
)
NO_DATABASE = message(
    "health_no_database", "The database cannot be reached. Check that it is running."
)


def register_health_check(app: Flask, database: Database, worker: Watched | None) -> None:
    @app.get("/healthz")
    @public
    def healthz() -> ResponseReturnValue:
        if problem := _problem(database, worker):
            return {"status": "unavailable", "error": str(problem)}, 503
        return {"status": "ok"}


def _problem(database: Database, worker: Watched | None) -> Message | None:
    try:
        with database.read() as session:
            session.scalar(select(WorkerLease.id).limit(1))
    except OperationalError:
        return NO_DATABASE
    return NO_WORKER if worker and not worker.is_alive else None
