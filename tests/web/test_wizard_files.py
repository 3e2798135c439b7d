"""What the wizard guesses about a file, and the ways out of a file's faults."""

import io

import pytest

from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.models import Run
from blindcal.web.wizard.models import Draft
from tests.web.test_wizard import LABELS, WIZARD, rows

DRAFT = f"{WIZARD}/drafts/1"
PROSE = "A sentence that is long enough, number {n}"


def table(**columns):
    """Twelve rows. A list's values repeat, and `{n}` is the row's number."""
    cycles = [cell if isinstance(cell, list) else [cell] for cell in columns.values()]
    lines = [",".join(f'"{each[n % len(each)]}"' for each in cycles).format(n=n) for n in range(12)]
    return "\n".join([",".join(columns), *lines])


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")


@pytest.fixture
def open_draft(admin):
    def upload(text, encoding="utf-8"):
        file = io.BytesIO(text.encode(encoding)), "items.csv"
        return admin.post(f"{WIZARD}/drafts", data={"data_files": file}, follow_redirects=True).text

    return upload


@pytest.fixture
def send(admin):
    def post(step, fields=None, **more):
        return admin.post(f"{DRAFT}/{step}", data=(fields or {}) | more, follow_redirects=True)

    return post


@pytest.fixture
def started_items(send, services):
    def start():
        send("questions", LABELS)
        send("judges", do="remove 0")
        send("review", do="start")
        return read_inputs(rows(services.database, Run)[0].settings, services.files.folder).items

    return start


@pytest.mark.parametrize(
    ("columns", "guessed"),
    [
        (
            {"UID": "{n}", "Question": PROSE, "context": PROSE, "Response": PROSE, "gold": PROSE},
            {"id_key": "UID", "text_key": "Response", "context_keys": ["Question", "context"]},
        ),
        (
            {"prompt": PROSE, "response_a": PROSE, "response_b": PROSE, "winner": ["A", "B"]},
            {
                "text_key": "prompt",
                "context_keys": [],
                "response_keys": ["response_a", "response_b"],
            },
        ),
        (
            {"question": PROSE, "answer": ["yes", "no"]},
            {"text_key": "question", "context_keys": []},
        ),
        (
            {"input": PROSE, "output": "Verdict: fail, as of line {n}"},
            {"text_key": "input", "context_keys": []},
        ),
        (
            {"id": "{n}", "Beschwerde": PROSE},
            {"id_key": "id", "text_key": "Beschwerde", "context_keys": []},
        ),
        (
            {
                "customer_message": PROSE,
                "reply": PROSE,
                "judge_reasoning": PROSE,
                "ideal_answer": PROSE,
                "judge_message": PROSE,
                "extra": PROSE,
                "理由": PROSE,
                "url": "https://example.com/tickets/open/{n}",
            },
            {"text_key": "reply", "context_keys": ["customer_message"]},
        ),
        ({"id": "{n}", "word": "w{n}", "judge_reasoning": PROSE}, {"id_key": "id"}),
        ({"id": "{n}", "first": PROSE, "second": PROSE}, {"id_key": "id"}),
    ],
)
def test_columns_are_guessed_and_no_label_is_shown(open_draft, database, columns, guessed):
    open_draft(table(**columns))
    settings = rows(database, Draft)[0].settings
    assert settings["item_properties"] == guessed
    is_pairwise = settings["annotation_schemes"][0]["annotation_type"] == "pairwise"
    assert is_pairwise == ("response_keys" in guessed)


@pytest.mark.parametrize(
    ("values", "question"),
    [
        (["rude", "polite", "rude"], {"labels": [{"name": "polite"}, {"name": "rude"}]}),
        (["1", "2", "4"], {"annotation_type": "likert", "size": 5}),
        (["polite"], {}),
        (["0.5", "0.7"], {}),
    ],
)
def test_a_column_of_labels_suggests_the_choices(open_draft, send, database, values, question):
    first_page = open_draft(table(text=PROSE, human_label=values))
    assert "so that you can still label blind: human_label" in first_page
    [stored] = rows(database, Draft)[0].settings["annotation_schemes"]
    assert stored == {"annotation_type": "radio", "name": "label"} | question
    assert ("Suggested from the column" in send("questions").text) == ("labels" in question)


@pytest.mark.parametrize(
    ("ids", "problem"),
    [(["a", "b"], "10 rows repeat the id of an earlier row"), (["{n}", ""], "6 rows have no id")],
)
def test_bad_ids_are_shown_at_once_with_a_way_out(open_draft, send, started_items, ids, problem):
    assert problem in open_draft(table(id=ids, text=PROSE))
    assert send("data", do="next questions").request.path.endswith("/data")
    assert problem not in send("data", do="make-ids").text
    assert len({item.key for item in started_items()}) == 12


@pytest.mark.parametrize(("answer", "count"), [("yes", 8), ("no", 12)])
def test_empty_texts_are_left_out_or_kept(open_draft, send, started_items, answer, count):
    page = open_draft(table(id="{n}", text=[PROSE, PROSE, " "]))
    assert "4 of 12 rows have no text. The first is items.csv, line 4." in page
    assert send("data", do="next questions").request.path.endswith("/data")
    send("data", do=f"skip-empty {answer}")
    assert len(started_items()) == count


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1251", "Привет, заказ {n}"), ("cp932", "注文はまだ届きません {n}")]
)
def test_the_encoding_can_be_chosen(open_draft, send, started_items, encoding, text):
    first = text.format(n=0)
    assert first not in open_draft(table(id="{n}", text=text), encoding)
    assert "is not in this encoding" in send("data", encoding="utf_8").text
    assert first in send("data", encoding=encoding).text
    assert started_items()[0].content.text == first


@pytest.mark.parametrize(
    ("columns", "problem"),
    [({}, "the file needs a column for each"), ({"x": PROSE, "y": PROSE}, "Tick the two columns")],
)
def test_a_pair_without_answer_columns_fails_at_once(open_draft, send, columns, problem):
    open_draft(table(id="{n}", text=PROSE, **columns))
    assert problem in send("questions", {"annotation_schemes-0-annotation_type": "pairwise"}).text
    assert send("questions", do="next judges").request.path.endswith("/questions")
    assert "questions?check=1#item_properties-response_keys" in send("review").text


def test_a_draft_is_listed_with_the_step_at_which_it_was_left(open_draft, send, admin):
    open_draft(table(text=PROSE))
    assert "Left at step 1 of 4: File" in admin.get("/").text
    send("data", do="next questions")
    assert "Left at step 2 of 4" in admin.get("/").text


def test_the_last_step_gives_the_votes_and_warns_of_an_empty_answer(open_draft, send, admin, llm):
    open_draft(table(id="p{n}", prompt=PROSE, response_a=PROSE, response_b=[PROSE] * 11 + [" "]))
    send("questions", **{"annotation_schemes-0-description": "Which is better?"})
    send("judges", **{"models-0-model": "scripted", "models-0-base_url": llm.judge()["base_url"]})
    page = admin.get(f"{DRAFT}/review").text
    assert "for 12 items, with 5 votes for each verdict" in page
    assert "1 of 12 pairs has an empty answer (item p11)" in page
