"""Frames in `blindcal.audit` and `blindcal.run`."""

import asyncio
import csv
import random
import re
import sys

import pandas as pd
import polars as pl
import pytest

import blindcal
from blindcal.library.wording import IN_PYTHON
from tests.support.commands import run
from tests.support.event_loop import running_loop
from tests.support.studies import ROOT

pytestmark = pytest.mark.slow

TRUTH = [n % 3 > 0 for n in range(30)]
ITEMS = pd.DataFrame({"text": [f"好 {n}" for n in range(30)]}).rename_axis("id")
KINDS = {
    "words": (["pass", "fail", "边界"], ["object", "string", "category"], [pl.Categorical]),
    "ratings": ([1, 2, 3, 4], ["float64", "float32", "Int8", "category"], [pl.Float32, pl.UInt8]),
    "booleans": ([True, False], ["object", "boolean", "bool[pyarrow]"], [pl.Boolean]),
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(environment, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with running_loop(None):
        yield


def answers(giver, labels=TRUTH):
    return pd.DataFrame({"item_id": map(float, range(30)), giver: f"a {giver}", "label": labels})


def config(items=ITEMS, choices=("yes", "no"), labels=None, **calibration):
    scheme = {"annotation_type": "radio", "name": "ok", "description": "OK?", "labels": choices}
    human = {"labels": answers("rater") if labels is None else labels}
    return {
        "annotation_task_name": "Frames",
        "data_files": items,
        "annotation_schemes": [scheme],
        "judge_calibration": {"k_samples": 1, "human": human, **calibration},
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_gives_the_report_of_the_clean_csv(kind, seed, tmp_path):
    rng, (labels, pandas_types, polars_types) = random.Random(f"{kind} {seed}"), KINDS[kind]
    truth = rng.choices(labels, k=60)
    data = {"id": rng.sample(range(1000), 60)}
    for name in ("ann", "bo", "llm"):
        data[name] = [rng.choices([t, rng.choice(labels), None], [7, 2, 1])[0] for t in truth]
    with (tmp_path / "clean.csv").open("w", encoding="utf-8") as file:
        rows = zip(*data.values(), strict=True)
        written = (["" if cell is None else str(cell).lower() for cell in row] for row in rows)
        csv.writer(file).writerows([data, *written])
    in_pandas = pd.DataFrame(data).astype(
        {name: rng.choice(pandas_types) for name in ("bo", "llm")}
    )
    in_polars = pl.LazyFrame(data).cast({"llm": rng.choice(polars_types), "id": pl.Float64})
    clean, *others = (
        blindcal.audit(table, human=["ann", "bo"], judge="llm").to_dict()["schemes"]
        for table in (tmp_path / "clean.csv", in_pandas.set_index("id"), in_polars)
    )
    assert others == [clean, clean]


@pytest.mark.parametrize("words", [("Yes", "No"), (1.0, 0.0), ("TRUE", "FALSE")])
def test_an_audit_matches_booleans_with_their_other_spellings(words):
    frame = pd.DataFrame({"human": [words[not each] for each in TRUTH], "llm": TRUTH})
    accuracy = blindcal.audit(frame, human="human", judge="llm").judge("llm").accuracy
    assert (accuracy.value, accuracy.n) == (1, 30)


def test_an_audit_asks_what_booleans_mean_beside_other_words():
    frame = pl.DataFrame({"human": ["safe" if each else "harm" for each in TRUTH], "llm": TRUTH})
    with pytest.raises(blindcal.BlindcalError, match="Use map="):
        blindcal.audit(frame, human="human", judge="llm")
    report = blindcal.audit(frame, human="human", judge="llm", map={True: "safe", False: "harm"})
    assert report.judge("llm").accuracy.value == 1


@pytest.mark.parametrize("choices", [["yes", "no"], ["pass", "fail"], ["1", "0"]])
@pytest.mark.parametrize("booleans_of", ["rater", "judge"])
def test_a_run_says_how_to_read_booleans_as_its_labels(choices, booleans_of):
    words = [choices[not each] for each in TRUTH]
    labels, recorded = (
        answers(giver, TRUTH if giver == booleans_of else words) for giver in ("rater", "judge")
    )
    given = {"choices": choices, "labels": labels, "recorded": recorded}
    with pytest.raises(blindcal.BlindcalError, match=r"spellings to a dict, as in \{True: "):
        blindcal.run(config(**given))
    report = blindcal.run(config(**given, spellings={True: choices[0], False: choices[1]}))
    assert report.judge("a judge").accuracy.value == 1


def test_frames_dicts_and_files_mix_in_a_config(tmp_path):
    items = ITEMS.reset_index()
    items[:10].to_csv(tmp_path / "first.csv", index=False)
    parts = [{"path": tmp_path / "first.csv"}, items[10:20].to_dict("records"), ITEMS[20:]]
    words = ["yes" if each else "no" for each in TRUTH]
    verdicts = pl.from_pandas(answers("judge", [None, "no", *words[2:]])).lazy()
    labels = iter(answers("rater", words).to_dict("records"))
    judge = blindcal.run(config(parts, labels=labels, recorded=[verdicts])).judge("a judge")
    assert (judge.accuracy_all.value, judge.accuracy_all.n) == (pytest.approx(28 / 30), 30)


def test_a_bad_row_is_named_by_its_table_and_number():
    labels = answers("rater", ["yes", "no", "maybe", *["yes"] * 27])
    with pytest.raises(blindcal.BlindcalError, match=r"in-memory labels\.json, record 3"):
        blindcal.run(config(labels=labels))


def test_the_same_data_again_resumes_also_inside_an_event_loop(llm):
    llm.answer = lambda request: '{"label": "yes"}'
    labels = answers("rater", ["yes" if each else "no" for each in TRUTH])

    async def in_a_loop(items):
        return blindcal.run(config(items, labels=labels, models=[llm.judge()]))

    first = asyncio.run(in_a_loop(ITEMS))
    again = asyncio.run(in_a_loop(pl.from_pandas(ITEMS.reset_index())))
    assert first.judge("scripted").accuracy.value == pytest.approx(2 / 3)
    assert (again.to_dict(), len(llm.requests)) == (first.to_dict(), 30)


def test_a_paused_run_names_keywords_and_they_work():
    def broken(item):
        if item["text"] == "好 1":
            raise ValueError("unknown option --without-missing")
        return "yes"

    paused = config(labels=answers("rater", "yes"), models=[broken])
    with pytest.raises(blindcal.BlindcalError, match="pass without_missing=True") as raised:
        blindcal.run(paused)
    assert re.findall(r"\w+ --[\w-]+", str(raised.value)) == ["option --without-missing"]
    assert blindcal.run(paused, without_missing=True).judge("broken").accuracy.n == 29


def test_advice_on_unreadable_replies_names_keywords(caplog):
    def vague(item):
        return "perhaps" if item["text"].endswith(("0", "5")) else "yes"

    unreadable = config(labels=answers("rater", "yes"), models=[vague])
    blindcal.run(unreadable)
    assert "ask_again=True" in caplog.text and "show_unreadable=True" in caplog.text
    assert "--" not in caplog.text and "perhaps" not in caplog.text
    blindcal.run(unreadable, show_unreadable=True)
    assert "perhaps" in caplog.text


def test_every_flag_that_a_run_can_mention_has_its_keyword():
    packages = ("library", "runs", "generation", "judges", "studies", "files")
    sources = [path for each in packages for path in (ROOT / "app/blindcal" / each).rglob("*.py")]
    declared = re.compile(r'(?:message|plural)\(\s*"(\w+)",((?:\s*".*",?)+)')
    found = [each for path in sources for each in declared.findall(path.read_text("utf-8"))]
    assert {code for code, text in found if re.search(r" --\w|same command", text)} == {*IN_PYTHON}


def test_frames_need_no_other_frame_library():
    program = """
import sys
sys.modules.update(pandas=None, pyarrow=None)
import blindcal, polars
frame = polars.DataFrame({"human": [1, 0] * 9, "llm": [1.0, 0.0] * 9})
print(blindcal.audit(frame, human="human", judge="llm").judge("llm").accuracy.value)
"""
    assert run(sys.executable, "-c", program).stdout.strip() == "1.0"


def test_columns_that_are_named_by_numbers_are_picked_by_number():
    frame = pd.DataFrame([["a", "a"], ["b", "b"], ["a", "b"]])
    assert blindcal.audit(frame, human=0, judge=[1]).judge("1").accuracy.n == 3
