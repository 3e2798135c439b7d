"""A saved link to a deleted study, run or report never leads to another."""

from contextlib import closing

from sqlalchemy import func, select, table

from blindcal.db.database import Database
from blindcal.maintenance.deletion import delete_study
from blindcal.report.models import latest_report
from blindcal.runs.services import Services
from tests.runs.team import findings
from tests.support.runs import label_rows, verdict_rows

AUDIT = {"verdicts": verdict_rows(), "labels": label_rows()}


def test_no_id_is_given_twice(make_run, services):
    def ids(name):
        findings(run := make_run(**AUDIT, annotation_task_name=name), close=True)
        return run.row.study_id, run.id, run.read(lambda s: latest_report(s, run.id).id)

    assert [ids("A"), ids("B")] == [(1, 1, 1), (2, 2, 2)]
    for study_id in (2, 1):
        delete_study(services, study_id, [])
    assert ids("C") == (3, 3, 3)


def test_nor_in_a_database_of_the_release(release, blindcal, write_config, environment):
    def row_counts(database):
        names = "studies", "items", "runs", "reports", "jobs", "replies", "verdicts", "labels"
        with database.read() as session:
            return [session.scalar(select(func.count()).select_from(table(n))) for n in names]

    release("run", write_config(**AUDIT))
    with closing(Database(environment.database_url)) as database:
        before = row_counts(database)
        services = Services.open(environment)
        with closing(services.database):
            assert row_counts(database) == before
            assert all(before)
            delete_study(services, 1, [])
        assert blindcal("run", write_config(**AUDIT)).returncode == 0
        with database.read() as session:
            for name in ("studies", "runs", "reports"):
                assert session.connection().exec_driver_sql(f"SELECT id FROM {name}").one() == (2,)
