from tests.runs.team import Person, findings
from tests.support.runs import RunHandle, truth


def test_trying_a_prompt_on_an_earlier_run_leaves_the_queue_alone(make_run, sign_in, llm, worker):
    config = {"items": 16, "models": [llm.judge()], "k_samples": 1}
    first = make_run(**config, sampling={"sample_size": 4}).wait()
    ann = Person(sign_in("annotator"), first)
    ann.label(truth)
    findings(first, close=True)
    fresh = make_run(**config, sampling={"sample_size": 8, "seed": 1, "fresh": True}).wait()
    served = ann.label(truth, limit=2)

    form = {"prompt": "Be kind. {item}"}
    address = sign_in("admin").post(f"/runs/{first.id}/improve?judge=scripted", data=form).location
    tried = RunHandle(first.services, int(address.split("/")[2])).wait()
    assert (tried.id, tried.row.phase) == (3, "REPORT")
    assert sorted(served + ann.label(truth)) == sorted(fresh.sample)
