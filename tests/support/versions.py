"""A judge whose errors depend on its prompt, and the comparison of its versions."""

import json
import re

from blindcal.tuning.comparison import compare
from blindcal.tuning.lineage import lineage_of
from tests.runs.team import Person, findings
from tests.support.runs import truth


def number_in(request):
    return int(re.findall(r"Order (\d+)", request.prompt)[-1])


def by_prompt(request):
    """The first prompt is wrong on multiples of 2, the second on those of 3, the third on none."""
    number = number_in(request)
    is_wrong = number % (3 if "Second" in request.prompt else 2) == 0
    is_wrong = is_wrong and "Third" not in request.prompt
    return json.dumps({"reason": f"Because <{number}>", "label": truth(number + is_wrong)})


def reported_run(make_run, llm, sign_in, judge=None, limit=None, k=1, config=None, **sampling):
    llm.answer, sampling = by_prompt, {"sample_size": 24, **sampling}
    models = [llm.judge(**judge or {"prompt": "First {item}"})]
    run = make_run(items=24, models=models, k_samples=k, sampling=sampling, **config or {}).wait()
    Person(sign_in("annotator"), run).label(truth, limit)
    findings(run, close=True)
    return run


def compared(run, against=None):
    def read(session):
        lineage = lineage_of(session, run.row)
        return compare(session, lineage.chosen, lineage.against(against))

    return run.read(read)
