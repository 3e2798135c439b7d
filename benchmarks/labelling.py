"""How fast labels are saved, and how quick the page feels.

python -m benchmarks.labelling [saves] [page]
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import sync_playwright

import blindcal
from benchmarks.callers import IN_FLIGHT
from benchmarks.generation import start_mock
from benchmarks.release import release_programs
from blindcal.config.loading import load_config
from blindcal.environment import Environment
from blindcal.generation.controls import wait_for_rest
from blindcal.generation.models import Job
from blindcal.runs import lifecycle
from blindcal.runs.creation import inputs, setup
from blindcal.runs.services import Services
from tests.support.browser import OFFLINE, find_chromium, submit_sign_in
from tests.support.commands import BLINDCAL
from tests.support.crowd import Annotator, enrol
from tests.support.processes import Server, free_port, wait_until
from tests.support.runs import RunHandle
from tests.support.web import CHEAP_HASH

PEOPLE, LABELS_EACH, ROUNDS, PRESSES = 20, 25, 5, 40
ITEMS = 3_000
LABELLED = {"sampling": {"strategy": "all"}, "human": {"num_raters": 3}}
ENROL_IN_RELEASE = """
import sys
import app.studies.models
from app.accounts.models import Membership, Role, User
from app.environment import Environment
from app.runs.services import Services

with Services.open(Environment.read()).database.write() as session:
    for number in range(int(sys.argv[2])):
        user = User(name=f"annotator{number}", role=Role.ANNOTATOR, password_hash=sys.argv[1])
        session.add(user)
        session.flush()
        session.add(Membership(user_id=user.id, study_id=1))
        print(user.name)
"""
KEY_TO_NEXT_FRAME = """async () => {
  const before = document.querySelector(".item"), began = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "1", bubbles: true}));
  do await new Promise(requestAnimationFrame);
  while ([before, null].includes(document.querySelector(".item")));
  return performance.now() - began;
}"""
BYTES_LOADED = "performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"


def plain_row(n):
    return {"text": f"{n}. " + "Some words. " * 40}


def write_study(folder, name, size, row=plain_row, **calibration):
    with (folder / "items.jsonl").open("w") as file:
        file.writelines(json.dumps(row(n)) + "\n" for n in range(size))
    config = {
        "annotation_task_name": name,
        "data_files": ["items.jsonl"],
        "item_properties": {"context_keys": [key for key in row(0) if key != "text"]},
        "annotation_schemes": [
            {"annotation_type": "radio", "name": "q", "labels": ["good", "bad"]}
        ],
        "judge_calibration": calibration,
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder / "config.yaml"


def start_run(services, folder, name, size, row=plain_row, **calibration):
    read = inputs.read_inputs(
        load_config(write_study(folder, name, size, row, **calibration)), folder
    )
    run_id = setup.create_run(services, read, "benchmark")
    lifecycle.start(services, run_id, "benchmark")
    return run_id


@contextmanager
def serving(program, folder, *config):
    port = free_port()
    server = Server([program, "serve", *config, "--port", port], port, folder / "log")
    try:
        server.wait_for("/healthz")
        time.sleep(3)  # until the worker has loaded
        yield server.url
    finally:
        server.kill()


@contextmanager
def data_folder():
    with tempfile.TemporaryDirectory() as name:
        os.environ["BLINDCAL_DATA_DIR"] = name
        yield Path(name)


@contextmanager
def study(size, row=plain_row):
    with data_folder() as folder:
        services = Services.open(Environment.read())
        start_run(services, folder, "Labelled", size, row, **LABELLED)
        with serving(BLINDCAL, folder) as url:
            yield url, enrol(services.database, 1, PEOPLE)


@contextmanager
def released_study(size):
    programs = release_programs()
    with data_folder() as folder:
        config = write_study(folder, "Labelled", size, **LABELLED)
        with serving(programs / "blindcal", folder, config) as url:
            command = [programs / "python", "-c", ENROL_IN_RELEASE, CHEAP_HASH, str(PEOPLE)]
            yield url, subprocess.check_output(command, cwd=folder, text=True).split()


def saving(url, names):
    crowd = [Annotator(url, 1, name) for name in names]
    began = time.perf_counter()
    with ThreadPoolExecutor(PEOPLE) as pool:
        list(pool.map(lambda person: person.label("good", LABELS_EACH), crowd))
    waits = [wait for person in crowd for wait in person.waits]
    return len(waits) / (time.perf_counter() - began), 1000 * quantiles(waits, n=20)[-1]


def saving_while_judging(served, services, run_id):
    """Also gives the calls a second meanwhile, since judging that stood still would be no test."""

    def answered():
        return RunHandle(services, run_id).jobs[0].answered

    at_full_speed = answered() + IN_FLIGHT
    lifecycle.resume(services, run_id, "benchmark")
    wait_until(lambda: answered() >= at_full_speed, seconds=120, pause=0.2)
    before, began, figures = answered(), time.perf_counter(), saving(*served)
    calls = (answered() - before) / (time.perf_counter() - began)
    rest(services, run_id)
    return *figures, calls


def rest(services, run_id):
    lifecycle.pause(services, run_id, "benchmark")
    wait_for_rest(services.database, Job.run_id == run_id)


def cpu_seconds(tools):
    """Of the page's own thread, which other programs on the machine do not add to."""
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(each["value"] for each in metrics if each["name"] == "ThreadTime")


def signed_in_page(browser, url, name):
    """The labelling page, loaded with an empty cache."""
    with browser.new_page() as first:
        submit_sign_in(first, url, name)
        cookies = first.context.storage_state()
    page = browser.new_context(storage_state=cookies).new_page()
    page.goto(f"{url}/annotate/1")
    page.wait_for_selector("#desk[data-ready]")
    return page


def page_feel(url, name):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE)
        page = signed_in_page(browser, url, name)
        kilobytes, waits = page.evaluate(BYTES_LOADED) / 1000, []
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        began = cpu_seconds(tools)
        for _ in range(PRESSES):
            waits.append(page.evaluate(KEY_TO_NEXT_FRAME))
            page.wait_for_timeout(100)
        cpu = 1000 * (cpu_seconds(tools) - began) / PRESSES
    return median(waits), max(waits), cpu, kilobytes


def saves_are_fast():
    """Medians over rounds, taken in turn so that a busy minute slows every side alike."""
    mock = start_mock()
    judge = {"endpoint_type": "openai", "model": "mock", "base_url": f"{mock}/0.5/0.5"}
    compileall.compile_dir(Path(blindcal.__file__).parent, quiet=1)  # as pip did for the release
    with released_study(ITEMS) as released, study(ITEMS) as ours:
        environment = Environment.read()
        services, models = Services.open(environment), [judge | {"max_concurrency": IN_FLIGHT}]
        run_id = start_run(services, environment.data_dir, "Judged", 10_000, models=models)
        rest(services, run_id)
        sides = {
            "The release, idle": lambda: (*saving(*released), 0),
            "Idle": lambda: (*saving(*ours), 0),
            "While judging": lambda: saving_while_judging(ours, services, run_id),
        }
        rounds = [[side() for side in sides.values()] for _ in range(ROUNDS)]
    medians = [tuple(map(median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]
    print("| Server | Labels/s | p95 | Calls/s |\n|---|---|---|---|")
    for side, (rate, p95, calls) in zip(sides, medians, strict=True):
        print(f"| {side} | {rate:.0f} | {p95:.0f} ms | {calls:.0f} |", flush=True)
    release, idle, busy = (rate for rate, *_ in medians)
    yield f"idle: {idle / release:.2f} times the release (at least 1.5)", idle >= 1.5 * release
    yield f"while judging: {busy / idle:.0%} of the idle rate (at least 75%)", busy >= 0.75 * idle


def page_is_quick():
    with study(1_000) as (url, names):
        usual, worst, cpu, kilobytes = page_feel(url, names[0])
    print(f"\nKey to next item: {usual:.0f} ms. The page's CPU time for each label: {cpu:.0f} ms.")
    yield f"key to next item: {worst:.0f} ms at worst (at most 50)", worst <= 50
    yield f"the page: {kilobytes:.0f} KB (at most 100)", kilobytes <= 100


def main():
    parts = {"saves": saves_are_fast, "page": page_is_quick}
    outcomes = [each for name in sys.argv[1:] or parts for each in parts[name]()]
    print()
    for measured, is_met in outcomes:
        print(f"{'met' if is_met else 'MISSED':<7}{measured}")
    sys.exit(not all(is_met for _, is_met in outcomes))


if __name__ == "__main__":
    main()
