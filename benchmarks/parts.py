"""How soon a long chat, or an answer with its passages, comes up after a key press.

python -m benchmarks.parts
"""

import json
import sys
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.labelling import BYTES_LOADED, cpu_seconds, signed_in_page, study
from tests.support.browser import OFFLINE, find_chromium
from tests.support.model_output import chat, cited_answer, passages

PRESSES, TARGET_MS = 40, 100
PAUSES_MS = (500, 150)
KINDS = {
    "A chat of 50 turns": lambda n: {"text": json.dumps(chat(n))},
    "Ten passages of 500 words": lambda n: {"text": cited_answer(n), "found": passages(n)},
}
# A task that is posted from an animation frame runs once that frame has been painted.
TIME_EACH_PRESS = """() => addEventListener("keydown", ({ timeStamp }) => {
  const before = document.querySelector(".item");
  window.wait = (async () => {
    do await new Promise(requestAnimationFrame);
    while ([before, null].includes(document.querySelector(".item")));
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - timeStamp;
  })();
}, true)"""


def measure(browser, url, name, pause):
    page = signed_in_page(browser, url, name)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.wait_for_timeout(1000)
    page.evaluate(TIME_EACH_PRESS)
    kilobytes, waits = page.evaluate(BYTES_LOADED) / 1000, []
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    began = cpu_seconds(tools)
    for _ in range(PRESSES):
        page.keyboard.press("1")
        waits.append(page.evaluate("wait"))
        page.wait_for_timeout(max(0, pause - waits[-1]))
    cpu = 1000 * (cpu_seconds(tools) - began) / PRESSES
    page.close()
    return median(waits), max(waits), cpu, kilobytes


def main():
    print("| Item | A key every | Median | Worst | CPU time of the page | First load |")
    print("|---" * 6 + "|")
    slowest = 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE)
        for kind, row in KINDS.items():
            with study(PRESSES + 10, row=row) as (url, names):
                for name, pause in zip(names, PAUSES_MS, strict=False):
                    usual, worst, cpu, kilobytes = measure(browser, url, name, pause)
                    times = " | ".join(f"{each:.0f} ms" for each in (pause, usual, worst, cpu))
                    print(f"| {kind} | {times} | {kilobytes:.0f} KB |", flush=True)
                    slowest = max(slowest, worst)
    if slowest > TARGET_MS:
        sys.exit("Missed a target.")


if __name__ == "__main__":
    main()
