"""Batches added through the API, with recorded verdicts."""

from tests.support.runs import truth
from tests.support.studies import make_items


def items_numbered(numbers):
    items = make_items(max(numbers) + 1)
    return [items[n] for n in numbers]


def verdicts_on(numbers, said=truth, judge="recorded", **more):
    return [{"item_id": f"i{n}", "judge": judge, "label": said(n), **more} for n in numbers]


def add_batch(admin, name, numbers, budget=0, labelled=0, item=None, **verdict):
    """The first `labelled` items come with true labels."""
    body = {
        "name": name,
        "items": [each | (item or {}) for each in items_numbered(numbers)],
        "verdicts": verdicts_on(numbers, **verdict),
        "labels": [
            {"item_id": f"i{n}", "rater": "sheet", "label": truth(n)} for n in numbers[:labelled]
        ],
        "label_budget": budget,
    }
    response = admin.post("/api/v1/studies/1/batches", json=body)
    assert response.status_code == 200, response.text
    return response.json
