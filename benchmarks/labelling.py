"""How fast labels are saved, and how quick the page feels.

python -m benchmarks.labelling
python -m benchmarks.labelling page    # only the page
"""

import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.generation import start_mock
from blindcal.config.loading import load_config
from blindcal.environment import Environment
from blindcal.runs import lifecycle
from blindcal.runs.creation import inputs, setup
from blindcal.runs.services import Services
from tests.support.browser import OFFLINE, find_chromium, submit_sign_in
from tests.support.commands import BLINDCAL
from tests.support.crowd import Annotator, enrol
from tests.support.processes import Server, free_port, wait_until

PEOPLE, LABELS_EACH, ROUNDS, PRESSES = 20, 25, 5, 40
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


def start_run(services, folder, name, size, row=plain_row, **calibration):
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
    read = inputs.read_inputs(load_config(folder / "config.yaml"), folder)
    lifecycle.start(services, setup.create_run(services, read, "benchmark"), "benchmark")


@contextmanager
def study(size, judge_url=None, row=plain_row):
    with tempfile.TemporaryDirectory() as name:
        os.environ["BLINDCAL_DATA_DIR"], folder, port = name, Path(name), free_port()
        services = Services.open(Environment.read())
        start_run(
            services,
            folder,
            "Labelled",
            size,
            row,
            sampling={"strategy": "all"},
            human={"num_raters": 3},
        )
        if judge_url:
            judge = {"endpoint_type": "openai", "model": "mock", "max_concurrency": 128}
            start_run(services, folder, "Judged", 10_000, models=[judge | {"base_url": judge_url}])
        server = Server([BLINDCAL, "serve", "--port", port], port, folder / "log")
        try:
            server.wait_for("/healthz")
            time.sleep(3)  # until the worker has loaded
            yield server.url, enrol(services.database, 1, PEOPLE)
        finally:
            server.kill()


def saving(url, names):
    crowd = [Annotator(url, 1, name) for name in names]
    began = time.perf_counter()
    with ThreadPoolExecutor(PEOPLE) as pool:
        list(pool.map(lambda person: person.label("good", LABELS_EACH), crowd))
    waits = [wait for person in crowd for wait in person.waits]
    return len(waits) / (time.perf_counter() - began), 1000 * quantiles(waits, n=20)[-1]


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


def in_turns(*studies):
    """Each one's median over rounds, taken in turn so that a busy minute slows them alike."""
    rounds = [[saving(*each) for each in studies] for _ in range(ROUNDS)]
    return [tuple(map(median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]


def saves_are_fast():
    mock, results = start_mock(), {}
    with study(1_000) as small, study(100_000) as large:
        results["1,000 items"], results["100,000 items"] = in_turns(small, large)
    with study(1_000, f"{mock}/0.5/0.5") as busy:
        wait_until(lambda: httpx.get(mock).json()["calls"])
        [results["1,000 items, while judging"]] = in_turns(busy)
    print("| Study | Labels/s | p95 |\n|---|---|---|")
    for case, (rate, p95) in results.items():
        print(f"| {case} | {rate:.0f} | {p95:.0f} ms |", flush=True)
    (rate, p95), (large_rate, _), _ = results.values()
    return rate >= 150 and p95 <= 250 and large_rate >= 0.85 * rate


def page_is_quick():
    with study(1_000) as (url, names):
        usual, worst, cpu, kilobytes = page_feel(url, names[0])
    print(f"\nKey to next item: {usual:.0f} ms, at worst {worst:.0f}. Page: {kilobytes:.0f} KB.")
    print(f"The page's CPU time for each label, with saving it: {cpu:.0f} ms.")
    return worst <= 50 and kilobytes <= 100


def main():
    parts = [page_is_quick] if sys.argv[1:] == ["page"] else [saves_are_fast, page_is_quick]
    results = [part() for part in parts]
    if not all(results):
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
