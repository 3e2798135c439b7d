"""Three ways to make the same calls. Each runs as a process, and prints what it took.

python benchmarks/callers.py blindcal|httpx|potato URL CALLS
"""

import json
import logging
import os
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

IN_FLIGHT, K = 128, 5
LABELS = ["good", "bad"]


def items(calls):
    return ((str(n), f"Item {n}. " + "Some words. " * 40) for n in range(calls // K))


@contextmanager
def measured():
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, megabytes]))


def with_blindcal(url, calls, folder):
    """From pressing Start on a warm server until labelling opens, with every verdict stored."""
    from blindcal.config.loading import load_config
    from blindcal.environment import Environment
    from blindcal.runs import lifecycle
    from blindcal.runs.creation import inputs, setup
    from blindcal.runs.services import Services
    from blindcal.runs.worker import Worker

    with (folder / "items.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": key, "text": text}) + "\n" for key, text in items(calls))
    judge = {"endpoint_type": "openai", "model": "mock", "base_url": url}
    config = {
        "annotation_task_name": "Benchmark",
        "data_files": ["items.jsonl"],
        "annotation_schemes": [{"annotation_type": "radio", "name": "q", "labels": LABELS}],
        "judge_calibration": {"k_samples": K, "models": [judge | {"max_concurrency": IN_FLIGHT}]},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    os.environ["BLINDCAL_DATA_DIR"] = str(folder)
    services = Services.open(Environment.read())
    settings = load_config(folder / "config.yaml")
    run_id = setup.create_run(services, inputs.read_inputs(settings, folder), "benchmark")

    def is_generating():
        with services.database.engine.connect() as connection:
            return connection.exec_driver_sql("SELECT phase FROM runs").scalar() == "GENERATING"

    with Worker(services) as worker:
        time.sleep(3)
        with measured():
            lifecycle.start(services, run_id, "benchmark")
            while is_generating():
                worker.wait(0.1)


def with_httpx(url, calls, _folder):
    """A bare loop: a client for each thread, and nothing stored."""
    import httpx

    tls = httpx.create_ssl_context()
    texts, turn = (text for _, text in items(calls) for _ in range(K)), threading.Lock()

    def call_until_done(_):
        with httpx.Client(verify=tls, trust_env=False) as client:
            while True:
                with turn:
                    text = next(texts, None)
                if text is None:
                    return
                body = {"model": "mock", "messages": [{"role": "user", "content": text}]}
                client.post(f"{url}/chat/completions", json=body, timeout=60).json()

    with measured(), ThreadPoolExecutor(IN_FLIGHT) as pool:
        list(pool.map(call_until_done, range(IN_FLIGHT)))


def with_potato(url, calls, folder):
    from potato.judge_calibration import generation
    from potato.judge_calibration.config import parse_judge_calibration_config
    from potato.judge_calibration.storage import ResultStore

    logging.disable(logging.INFO)
    generation._MAX_WORKERS = IN_FLIGHT  # it has no setting for this
    judge = {"endpoint_type": "openai", "model": "mock", "base_url": url, "api_key": "none"}
    settings = {"enabled": True, "prompt": "Judge it.", "models": [judge], "k_samples": K}
    config = parse_judge_calibration_config(
        {"judge_calibration": settings | {"state_dir": str(folder)}}
    )
    thread = generation.LLMGenerationThread(
        config,
        work_items=list(items(calls)),
        schema_infos=[{"annotation_type": "radio", "name": "q", "labels": LABELS}],
        result_store=ResultStore(str(folder)),
    )
    with measured():
        thread.run()


if __name__ == "__main__":
    callers = {"blindcal": with_blindcal, "httpx": with_httpx, "potato": with_potato}
    name, address, count = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        callers[name](address, int(count), Path(scratch))
