"""The compose file as Docker reads it, and its commands as plain processes."""

import json
import os
import re
import shutil

import pytest

from tests.support.commands import BLINDCAL, run
from tests.support.processes import Server, wait_until
from tests.support.studies import ROOT

SECRETS = {"POSTGRES_PASSWORD": "one", "BLINDCAL_SECRET_KEY": "two"}


@pytest.fixture
def compose():
    program = shutil.which("docker-compose")
    if program is None:
        pytest.skip("Needs docker-compose on PATH; conda-forge has it")

    def config(*options, **variables):
        command = (program, "--env-file", os.devnull, *options, "config", "--format", "json")
        return run(*command, cwd=ROOT, env=variables)

    return config


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(compose, missing):
    result = compose(**{name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode != 0
    assert f"Set {missing} in .env" in result.output


def test_ollama_is_optional_and_only_the_app_has_a_port(compose):
    assert set(json.loads(compose(**SECRETS).stdout)["services"]) == {"app", "worker", "db"}
    services = json.loads(compose("--profile", "ollama", **SECRETS).stdout)["services"]
    assert "ollama" in services
    ports = [
        (name, port["host_ip"]) for name in services for port in services[name].get("ports", [])
    ]
    assert ports == [("app", "127.0.0.1")]


def test_the_workers_command_turns_its_health_check_healthy(
    compose, cluster, services, blindcal, tmp_path
):
    worker = json.loads(compose(**SECRETS).stdout)["services"]["worker"]
    (program, *command), (_, _, *check) = worker["command"], worker["healthcheck"]["test"]
    assert program == BLINDCAL.name
    process = Server([BLINDCAL, *command], None, tmp_path / "worker.log")
    try:
        wait_until(lambda: blindcal(*check).returncode == 0)
        process.process.terminate()
        assert process.process.wait() == 0
    finally:
        process.kill()
    assert blindcal(*check).returncode == 1


def test_the_images_command_serves_the_demo_on_postgresql(cluster, blindcal, serve):
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert "\nUSER blindcal\n" in dockerfile
    assert blindcal(*re.search("^RUN blindcal (.*)", dockerfile, re.M)[1].split()).returncode == 0
    _, command, config, *_ = json.loads(re.search("^CMD (.*)", dockerfile, re.M)[1])
    assert command == "serve"
    assert "/join/" in serve(config).output
