"""Records an example's judges again, by running Blindcal against a live Ollama."""

import json
import os
import subprocess
import sysconfig
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import click
import yaml
from sqlalchemy import select

from blindcal.config.loading import load_config
from blindcal.db.database import Database
from blindcal.generation.models import Job, Reply, StoredRequest
from blindcal.studies.models import DatasetItem, SchemeVersion

BLINDCAL = Path(sysconfig.get_path("scripts")) / "blindcal"
# One call at a time lets Ollama reuse the prompt for an item's k samples.
JUDGE = {
    "max_tokens": 100,
    "endpoint_type": "ollama",
    "temperature": 0.7,
    "explain": False,
    "max_concurrency": 1,
}


@click.command(help=__doc__)
@click.argument("config", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("models", nargs=-1, required=True)
@click.option("--base-url", default="http://127.0.0.1:11434", show_default=True)
def main(config: Path, models: tuple[str, ...], base_url: str) -> None:
    settings = load_config(config).to_json()
    calibration = settings["judge_calibration"]
    target = config.parent / calibration["recorded"][0]
    settings["data_files"] = [str(config.resolve().parent / f) for f in settings["data_files"]]
    calibration["models"] = [JUDGE | {"model": model, "base_url": base_url} for model in models]
    calibration["recorded"] = calibration["human"]["labels"] = []

    rows = generate(settings)
    target.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    click.echo(f"Wrote {len(rows)} replies to {target}.")


def generate(settings: dict[str, Any]) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        config, url = Path(folder, "config.yaml"), f"sqlite:///{folder}/blindcal.sqlite"
        config.write_text(yaml.safe_dump(settings))
        env = os.environ | {"BLINDCAL_DATA_DIR": folder, "BLINDCAL_DATABASE_URL": url}
        if subprocess.run([BLINDCAL, "run", config], env=env).returncode:
            raise click.ClickException("The run did not finish, so the old replies are kept.")
        with closing(Database(url)) as database:
            return read_replies(database)


def read_replies(database: Database) -> list[dict[str, Any]]:
    """Rows carry no label, so that each reply is read just as a live one would be."""
    query = (
        select(DatasetItem.key, Job.name, SchemeVersion, StoredRequest.pair_order, Reply)
        .select_from(StoredRequest)
        .join(Job, Job.id == StoredRequest.job_id)
        .join(
            Reply,
            (Reply.reply_key == Job.reply_key) & (Reply.request_hash == StoredRequest.request_hash),
        )
        .join(DatasetItem, DatasetItem.item_id == StoredRequest.item_id)
        .join(SchemeVersion, SchemeVersion.id == StoredRequest.scheme_id)
        .where(Reply.is_last)
        .order_by(
            Job.id,
            DatasetItem.position,
            StoredRequest.scheme_id,
            StoredRequest.pair_order,
            Reply.sample,
        )
    )
    with database.read() as session:
        return [
            {"item_id": item, "judge": judge, "scheme": version.scheme.name, "sample": reply.sample}
            | ({"order": order} if order else {})
            | {"raw": reply.text}
            for item, judge, version, order, reply in session.execute(query)
        ]


if __name__ == "__main__":
    main()
