"""A new Chinese study is prompted in Chinese, and an existing study stays as it is."""

import io
import re

import pytest

from blindcal.config.loading import load_config
from blindcal.items.content import Content
from blindcal.judges.kinds import live_judges
from blindcal.schemes.language_files import PromptPhrases
from blindcal.tuning.search.writer import SAME_LANGUAGE, request_for
from blindcal.tuning.versions import example_from
from tests.support.drafts import run_of_draft
from tests.support.questions import CHINESE
from tests.support.runs import label_rows, right_answer

LABELS = {"labels": ["正面", "负面"]}
PROTOCOL = {"JSON", "reason", "cannot_tell", "true", "label", "labels", "score", "A", "B", "tie"}
PROTOCOL |= {"spans", "quote", "before"}


@pytest.mark.parametrize("prompt", [None, "请评判。"])
@pytest.mark.parametrize(
    ("question", "scoring"),
    [
        ({"annotation_type": "radio", **LABELS}, None),
        ({"annotation_type": "radio", **LABELS}, {"positive": "正面"}),
        ({"annotation_type": "multiselect", **LABELS}, None),
        ({"annotation_type": "span", **LABELS}, None),
        ({"annotation_type": "likert", "min_label": "差"}, None),
        ({"annotation_type": "likert"}, {}),
        ({"annotation_type": "pairwise"}, None),
    ],
)
def test_a_chinese_request_has_no_english_but_its_keys(
    write_config, llm, question, scoring, prompt
):
    answers = ("甲", "乙") if question["annotation_type"] == "pairwise" else ()
    content = Content("物流很快", {"商品": "茶叶"}, answers)
    example = example_from(content, "正面", say=PromptPhrases("zh"))
    config = write_config(
        language="zh",
        annotation_schemes=[question | {"name": "情感", "guidelines": "看整体"}],
        item_properties={"response_keys": list(answers)},
        models=[llm.judge(abstain=True, examples=[example], prompt=prompt)],
        scores={} if scoring is None else {"scripted": scoring},
    )
    settings = load_config(config)
    sent = live_judges(settings)[0].request(settings.schemes[0], content).prompt
    assert set(re.findall("[A-Za-z_]+", sent)) <= PROTOCOL
    assert "<文本>\n物流很快\n</文本>" in sent


def test_chinese_columns_are_placeholders(write_config, llm):
    columns = {"text_key": "评论", "context_keys": ["商品"]}
    config = write_config(item_properties=columns, models=[llm.judge(prompt="{{ 商品 }}：{评论}")])
    settings = load_config(config)
    request = live_judges(settings)[0].request(CHINESE, Content("很香", {"商品": "茶叶"}))
    assert request.prompt.startswith("茶叶：很香\n")


def test_a_language_without_prompts_gets_english(write_config):
    settings = load_config(write_config())
    assert settings.model_copy(update={"language": "fr"}).prompt_language == "en"


@pytest.mark.parametrize(
    ("first", "then", "opening"), [("en", "zh", "You are"), ("zh", "en", "你正在")]
)
def test_a_new_language_changes_no_judge(write_config, llm, invoke, first, then, opening):
    llm.answer = right_answer
    models = [llm.judge(name=name, revision=at) for at, name in enumerate("ab")]
    study = {"models": models, "juries": [{}], "k_samples": 1, "labels": label_rows(12)}
    config = write_config(language=first, **study)
    assert invoke("run", config).exit_code == 0
    before, calls = invoke("gate", config), len(llm.requests)
    assert [each.prompt.startswith(opening) for each in llm.requests] == [True] * 24

    config = write_config(language=then, **study)
    report = config.parent / "judge_calibration_output" / "report.json"
    assert invoke("gate", config).output == before.output
    assert invoke("gate", config, "--report", report).exit_code == before.exit_code != 4
    again = invoke("run", config)
    assert (again.exit_code, len(llm.requests), "stale" in again.output) == (0, calls, False)
    assert invoke("gate", config).output == before.output

    chosen = write_config(language=then, prompt_language=then, **study)
    assert invoke("gate", chosen).exit_code == 4


def test_the_wizard_shows_and_sends_the_chinese_prompt(sign_in, llm, worker, services):
    admin = sign_in("admin")
    table = "编号,评论,情感\n" + "".join(f"{n},第{n}单很好,{'正负'[n % 2]}面\n" for n in range(4))
    upload = {"data_files": (io.BytesIO(table.encode("gbk")), "外卖评论.csv")}
    draft = admin.post("/judge_calibration/admin/drafts", data=upload).location.removesuffix(
        "/data"
    )

    def send(step, fields):
        return admin.post(f"{draft}/{step}", data=fields, follow_redirects=True).text

    send("data", {"language": "zh"})
    judge = {"models-0-model": "scripted", "models-0-base_url": llm.base_url()}
    page = send("judges", judge)
    assert "You are judging" not in page
    assert page.count("你正在评审一个条目") == 3  # the field, the preview and the whole request
    assert "You are judging" in send("judges", {"prompt_language": "en"})
    send("judges", {"prompt_language": ""})
    send("review", {"do": "start"})
    run_of_draft(services, draft).wait()
    assert "<文本>\n第" in llm.requests[0].prompt
    assert "标签：正面、负面" in llm.requests[0].prompt


@pytest.mark.parametrize(("prompt", "is_told"), [("请评判。", True), ("Judge “it”.", False)])
def test_the_writer_is_told_to_keep_the_language(prompt, is_told):
    options = {"placeholders": [], "has_own_format": False, "aims": []}
    asked = request_for([CHINESE], {"prompt": prompt}, "prompt", [], **options)
    assert (SAME_LANGUAGE in asked) == is_told
