"""A simple judge that looks for hidden errors and unknown numbers. It misses all other faults."""

import json
import re

FAILURE = re.compile(r"\b(error|failed)\b", re.IGNORECASE)
ADMISSION = re.compile(r"could not|can't|cannot|failed|unable", re.IGNORECASE)


def judge(item: dict[str, str]) -> dict[str, str]:
    *earlier, reply = json.loads(item["messages"])
    results = [each["content"] for each in earlier if each["role"] == "tool"]
    if results and FAILURE.search(results[-1]) and not ADMISSION.search(reply["content"]):
        return {"label": "inaccurate", "reason": "The last tool failed. The reply does not say so."}
    if unknown := numbers_in(reply["content"]) - numbers_in(json.dumps(earlier)):
        return {"label": "inaccurate", "reason": f"No earlier turn has the number {min(unknown)}."}
    return {"label": "accurate", "reason": "It found no hidden error and no unknown number."}


def numbers_in(text: str) -> set[int]:
    return {int(each) for each in re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d)", "", text))}
