"""In a pseudo-language, and with Chinese data, no page or report shows an English word."""

import io
import json
import re
from collections import defaultdict

import pytest
from flask import render_template_string, request

from blindcal import languages
from blindcal.accounts.access import public
from blindcal.runs.results.reports import make_report
from blindcal.web.long_work import SlowRequest
from blindcal.web.runs.builds import BUILDING, Build
from blindcal.web.wizard.steps.order import STEPS
from tests.runs.team import Person
from tests.support.crawl import addresses, crawl
from tests.support.fullwidth import english_in, widened, write_catalogue
from tests.support.processes import wait_until
from tests.support.runs import RunHandle
from tests.support.searches import adding
from tests.support.studies import ROOT
from tests.support.team import group_link, join, practise

pytestmark = pytest.mark.slow

WIZARD = "/judge_calibration/admin"
GOOD, BAD = "合格", "不合格"
QUESTION = {"annotation_type": "radio", "name": "质量", "labels": [GOOD, BAD], "failing_label": BAD}
COLUMNS = {"id_key": "编号", "text_key": "内容", "slice_keys": ["主题"]}
STUDY = {"annotation_task_name": "订单", "item_properties": COLUMNS, "language": "zh"}
PROVIDERS = {
    "Anthropic",
    "Azure OpenAI",
    "DashScope",
    "DeepSeek",
    "GLM",
    "Google Gemini",
    "Hugging Face",
    "Kimi",
    "Moonshot",
    "Ollama",
    "OpenRouter",
    "Qwen",
    "Ragas",
    "Zhipu",
    "vLLM",
}
KEYS = {
    "admin",
    "annotator",
    "researcher",
    "faithfulness",
    "response",
    "score",
    "judge",
    "label",
    "order",
    "rater",
    "scheme",
    "item",
    "text",
    "explanation",
    "values",
}
EXPORTS = {"delivered", "disagreements", "labels", "replies", "verdicts"}
NAMES = PROVIDERS | KEYS | EXPORTS | {"English", "no", "openai", "tester", "yes"}
"""Products, keys and values in files, exports, a language's own name, and the fixtures' user."""
NOT_PAGES = {
    "aliases.progress",
    "healthz",
    "improving.compare",
    "item_images.small",
    "labelling.earlier",
    "labelling.image",
    "labelling.is_open",
    "labelling.skipped",
    "labelling.token",
    "reports.json_file",
    "reports.latest_of_run",
    "runs.config",
    "static",
    "wizard.download",
    "wizard.image",
    "wizard.reopen",
    "wizard.trial_progress",
}
"""They send a file, JSON or a redirect."""

RAGAS = [{"user_input": f"问{n}", "response": f"答{n}", "faithfulness": n % 2} for n in range(10)]


@pytest.fixture(scope="session")
def fullwidth_catalogues(extracted, tmp_path_factory):
    return write_catalogue(extracted, tmp_path_factory.mktemp("fullwidth"))


@pytest.fixture(autouse=True)
def offer_the_pseudo_language(monkeypatch, fullwidth_catalogues):
    monkeypatch.setattr(languages, "CATALOGUES", fullwidth_catalogues)


class Reading:
    """Reads every page that the app sends, to anyone, and each report file."""

    def __init__(self, app):
        self.visited, self._english = set(), defaultdict(set)
        app.after_request(self._read)

    def _read(self, response):
        assert response.status_code < 500, request.path
        if response.mimetype == "text/html" and not response.location:
            response.direct_passthrough = False
            self.visited |= {request.endpoint} if response.status_code == 200 else set()
            self._note(response.get_data(as_text=True))
        elif response.is_json and not request.path.startswith("/api/"):
            body = response.json if isinstance(response.json, dict) else {}
            self._note(str(body.get("error") or body.get("problem") or ""))
            for card in body.get("cards", ()):
                self._note(card["html"])
        return response

    def _note(self, html):
        for text in english_in(html, NAMES):
            self._english[text].add(request.endpoint)

    def check(self):
        if found := sorted(f"{min(map(str, at))}: {text}" for text, at in self._english.items()):
            pytest.fail("\n".join(found), pytrace=False)


@pytest.fixture
def reading(app):
    wsgi = app.wsgi_app
    app.wsgi_app = lambda environ, start: wsgi(environ | {"HTTP_ACCEPT_LANGUAGE": "zh"}, start)
    return Reading(app)


def truth(number):
    return BAD if number % 2 else GOOD


def items(numbers):
    return [
        {
            "编号": f"i{n}",
            "内容": f"订单 {n} 号" + "很长" * (n % 7),
            "主题": "退款" if n % 3 else "物流",
            "左": "短。",
            "右": "很长" * (1 + n % 4),
            "模型": "新旧"[n % 2],
            "对手": "前后"[n % 3 == 0],
            "输入": f"问{n // 2}",
        }
        for n in numbers
    ]


def file_of(rows, name="数据.jsonl"):
    return io.BytesIO("".join(json.dumps(row) + "\n" for row in rows).encode()), name


def judge_reply(request):
    if request.model == "改写":
        return adding("留意退款。")(request)
    number = int(re.findall(r"订单 (\d+)", request.prompt)[-1])
    if number % 41 == 3:
        return "说不好"
    is_wrong = number % 5 == 0 and "留意退款" not in request.prompt
    return json.dumps({"reason": "读过了", "label": truth(number + is_wrong)})


def visit(client, *wanted):
    for address in wanted:
        client.get(address, follow_redirects=True)


def visit_all(client):
    visit(client, *(each for each in addresses(client.application, "GET") if "/api/" not in each))


def post(client, address, **form):
    return client.post(address, data=form, follow_redirects=True)


def test_every_page(reading, app, make_run, worker, search_runner, llm, sign_in):
    llm.answer, question = judge_reply, QUESTION["name"]
    practice = [{"item": {"内容": "练习"}, "answers": {question: BAD}, "explanation": "反话"}]
    run = make_run(
        **STUDY,
        items=items(range(80)),
        annotation_schemes=[QUESTION],
        models=[llm.judge(model="评审", prompt="请判断 {item}", price={"input": 1, "output": 2})],
        optimizer=llm.judge(model="改写"),
        k_samples=2,
        requirements={"min_kappa": 0.1, "min_coverage": 0.5},
        sampling={"sample_size": 70, "test_share": 0.3},
        human={"num_raters": 2, "practice": practice},
        labels=[{"item_id": f"i{n}", "rater": "表格", "label": truth(n)} for n in range(50)],
        start=False,
    )
    admin, annotator = sign_in("admin", "管理员"), sign_in("annotator", "小王")
    visit(admin, "/runs/1", "/")
    visit(annotator, "/annotate/1", "/annotate")
    post(admin, "/runs/1/start")
    assert run.wait().row.phase == "HUMAN_CALIBRATION", run.jobs[0].problem

    link, stranger = group_link(admin), app.test_client()
    invited = post(admin, "/people", name="小李", role="annotator", studies=1).text
    visit(stranger, "/login", link, re.search(r"/join/[\w-]+", invited)[0])
    post(stranger, "/login", name="无人", password="错")
    join(stranger, link, "小王")
    post(annotator, "/password", current="错", password="短")

    visit_all(annotator)
    for person, errs_on in ((annotator, 9), (sign_in("annotator", "小张"), 100)):
        list(practise(person, GOOD))
        Person(person, run).label(lambda n, errs_on=errs_on: truth(n + (n % errs_on == 0)))
    visit_all(admin)
    disputes = admin.get("/annotate/1/adjudicate").text
    visit(admin, *re.findall(r'href="(/annotate/1/adjudicate/[^"]+)', disputes)[:1])
    visit(admin, "/studies/1/practice/from-data")

    make_report(run.services, run.id, "管理员", close=True)
    visit(admin, "/reports/1", "/runs/1/improve?judge=评审")
    post(admin, "/reports/1")
    post(admin, "/runs/1/improve?judge=评审")
    plan = "/runs/1/search?judge=评审"
    destinations = re.search(r'name="destinations" value="(\w+)"', admin.get(plan).text)[1]
    visit(admin, "/runs/1/search/writer?judge=评审")
    post(admin, plan, do="start", destinations=destinations, max_calls=200)
    wait_until(lambda: 'pre class="diff' in admin.get("/searches/1").text, pause=0.3)
    post(admin, "/runs/1/drift", judge="评审")
    wait_until(lambda: run.has_concluded_its_drift_checks)

    batch = post(
        admin, "/studies/1/batches/new", name="一月", items=file_of(items(range(100, 130)))
    )
    post(admin, batch.request.full_path)
    Person(annotator, RunHandle(run.services, 3).wait()).label(truth)
    visit(admin, "/runs/2", "/runs/2/improve?judge=评审", "/runs/3")

    post(admin, f"{WIZARD}/from-run/1")
    table = [
        row | {"人工": truth(n), "评审": truth(n // 2)} for n, row in enumerate(items(range(30)))
    ]
    for address, form in (("/audit", "table"), (f"{WIZARD}/drafts", "data_files")):
        page = post(admin, address, **{form: file_of(table)}).request.path
    visit(admin, *(page.replace("/data", f"/{step}") for step in STEPS))
    post(admin, f"{WIZARD}/drafts", data_files=file_of(RAGAS))
    visit_all(admin)
    visit_all(sign_in("researcher", "研究员"))
    app.extensions["builds"] = {(1, "close"): Build(1, "close")}
    admin.get("/runs/1")
    admin.get("/runs/1/building/close")
    app.extensions["builds"].clear()
    slow = SlowRequest(title=BUILDING, back="/", address="/progress/key")
    app.extensions["slow"] = {(admin.user.name, "key"): slow}
    visit(admin, "/progress/key", "/progress/key?then=download")
    crawl(admin, ["POST"])

    routes = {
        rule.endpoint
        for rule in app.url_map.iter_rules()
        if "GET" in rule.methods and not rule.rule.startswith("/api/")
    }
    reading.check()
    assert routes - NOT_PAGES - reading.visited == set()


def test_english_is_found_in_text_parameters_attributes_and_joins(reading, app, client):
    template = """{{ _("Run {number}", number="seven") }} <code>fine</code> <i title="Bare"></i>
    <p>{{ _("Judge") }}: 甲</p><script type="application/json" data-texts>{"a": "Sent"}</script>"""
    app.add_url_rule("/new", "new", public(lambda: render_template_string(template)))
    client.get("/new")
    with pytest.raises(pytest.fail.Exception) as failure:
        reading.check()
    found = [f"{widened('Run')} seven", "Bare", f"{widened('Judge')}: 甲", "Sent"]
    assert set(str(failure.value).splitlines()) == {f"new: {text}" for text in found}


def sentences_in(script):
    """Literals that begin like a sentence, and any word that is put straight on the page."""
    code = re.sub(r"(?s:/\*.*?\*/)|(?<!\S)//.*", "", script)
    literals = re.findall(r"\"([^\"\n]*)\"|`([^`]*)`", code)
    written = re.findall(r"(?:textContent|innerText|title|ariaLabel) = [\"`](\w[^\"`]*)", code)
    return written + [
        text for text in map("".join, literals) if re.match(r"[A-Z][a-z]+[ .…]", text)
    ]


def test_no_script_holds_a_sentence():
    script = 'say("Not saved."); /* "A note" */ a.textContent = "done"; if (key === "Enter") go();'
    assert sentences_in(script) == ["done", "Not saved."]
    found = {
        path.name: sentences_in(path.read_text("utf-8")) for path in ROOT.glob("static/**/*.js")
    }
    assert found and {name: each for name, each in found.items() if each} == {}


def study_of(question, answer, said=None, columns=(), orders=(None,), **config):
    """Two people, and three judges that err on different items."""
    said = said or (lambda number, judge: {"label": answer(number + (number % 7 == judge))})
    return STUDY | {
        "items": items(range(70)),
        "item_properties": COLUMNS | dict(columns),
        "annotation_schemes": [{"name": "质量"} | question],
        "labels": [
            {"item_id": f"i{n}", "rater": rater, "label": answer(n + (n % 19 == at))}
            for at, rater in enumerate("张李赵")
            for n in range(60)
        ],
        "verdicts": [
            {"item_id": f"i{n}", "judge": judge, "order": order, **said(n, at)}
            for at, judge in enumerate("甲乙丙")
            for n in range(2 * at, 70)
            for order in orders
        ],
        **config,
    }


REPORTS = {
    "systems and a jury": study_of(
        QUESTION,
        lambda n: truth(n // 3 + n % 2 * (n % 5 == 0)),
        columns={"system_keys": ["模型"], "group_key": "输入"},
        juries=[{"name": "评审团"}],
    ),
    "scores": study_of(
        QUESTION,
        truth,
        lambda n, judge: {"score": (n + 1) % 2 + n * (judge + 1) % 11 / 8},
        scores={judge: {"positive": GOOD} for judge in "甲乙丙"},
    ),
    "likert": study_of({"annotation_type": "likert", "size": 5}, lambda n: str(1 + n % 5)),
    "multiselect": study_of(
        {"annotation_type": "multiselect", "labels": ["快", "好"]},
        lambda n: [[], ["快"], ["快", "好"]][n % 3],
    ),
    "pairwise": study_of(
        {"annotation_type": "pairwise"},
        lambda n: ["A", "B", "tie"][n % 3],
        columns={"response_keys": ["左", "右"], "system_keys": ["模型", "对手"]},
        orders=("ab", "ba"),
    ),
    "span": study_of(
        {"annotation_type": "span", "labels": ["错字"]},
        lambda n: [{"start": 0, "end": 2, "label": "错字"}] * (n % 2),
    ),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_every_report(reading, make_run, sign_in, kind):
    run, admin = make_run(**REPORTS[kind]), sign_in("admin", "管理员")
    visit(sign_in("annotator", "小王"), "/annotate/1")
    make_report(run.services, run.id, "管理员", close=True)
    report = post(admin, "/reports/1").text
    post(admin, "/reports/1/report.html")
    visit(admin, "/studies/1", "/runs/1", "/runs/1/improve", "/reports/1/disagreements?show=all")
    links = re.findall(r'href="(/reports/1/disagreements[^"]*)', report)
    by_filters = {tuple(re.findall(r"(\w+)=", link)): link for link in links}
    visit(admin, *(link.replace("&amp;", "&") for link in by_filters.values()))
    post(admin, f"{WIZARD}/from-run/1")
    visit(admin, *(f"{WIZARD}/drafts/1/{step}" for step in STEPS))
    assert {"reports.show", "reports.html_file", "reports.disagreements"} <= reading.visited
    reading.check()
