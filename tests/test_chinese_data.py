"""Text without spaces, fullwidth forms, files from Chinese Windows, and Chinese names."""

import io
import zipfile
from urllib.parse import unquote

import pytest

from blindcal.accounts import people
from blindcal.accounts.models import User
from blindcal.config.loading import load_config, parse_settings
from blindcal.config.rules import Checks
from blindcal.config.settings import JudgeCalibration
from blindcal.files.archives import ImageZip
from blindcal.files.reading import read_table
from blindcal.files.store import FileStore
from blindcal.files.table import as_number
from blindcal.files.writing import as_csv, unguarded
from blindcal.formats.failure_marks import may_be_failure
from blindcal.formats.results.reading import Results
from blindcal.formats.results.study import ImportedStudy, usual_metrics
from blindcal.items.style import Style
from blindcal.labelling.statuses import meanings
from blindcal.languages import in_language
from blindcal.rendering.lengths import length_of
from blindcal.tuning.prompt_diff import diff
from blindcal.tuning.search.candidates import added_sentences, repaired, worth_rewriting
from blindcal.web.config_download import config_download
from blindcal.web.wizard.controls import LabelList, Pairs
from blindcal.web.wizard.guesses import guess_columns, guess_question
from blindcal.web.wizard.uploads import peek
from tests.runs.team import findings
from tests.support.runs import label_rows, verdict_rows
from tests.support.studies import ROOT


@pytest.mark.parametrize(
    ("encoding", "mark", "name"),
    [("gbk", ",", "表.csv"), ("utf-8-sig", ",", "表.csv"), ("utf-16", "\t", "表.txt")],
)
@pytest.mark.parametrize("cell", ["是", "正面", "很好，下次还买"])
def test_a_small_file_from_chinese_excel_opens(tmp_path, encoding, mark, name, cell):
    (tmp_path / name).write_bytes(f"编号{mark}评论（原文）\r\n1{mark}{cell}\r\n".encode(encoding))
    table = read_table(tmp_path / name)
    assert [row.cells[table.column("评论(原文)")] for row in table.rows] == [cell]


def test_an_export_is_marked_as_utf8_and_fullwidth_formulas_stay_text():
    cells = ["＝1+1", "＋1", "－1", "＠张三"]
    header, *lines = as_csv(["标签"], [{"标签": cell} for cell in cells])
    assert header == "\ufeff标签\r\n"
    assert lines == [f"'{cell}\r\n" for cell in cells]
    assert [unguarded(line.strip()) for line in lines] == cells


def test_a_zip_from_chinese_windows_keeps_its_names(tmp_path):
    path = tmp_path / "图片.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("####/##.png", b"")
        archive.writestr("####/%%.png", b"")
    written = path.read_bytes().replace(b"####/##", "图片/猫".encode("gbk"))  # also valid UTF-8
    path.write_bytes(written.replace(b"####/%%", "图片/狗".encode("gbk")))
    assert list(ImageZip(path).files) == ["图片/猫.png", "图片/狗.png"]


def test_fullwidth_numbers_are_numbers():
    assert [as_number(text) for text in ("４", "４．５", "－１")] == [4, 4.5, -1]
    with pytest.raises(ValueError, match="thousands"):
        as_number("１，２３４")
    typed = {"k_samples": "３", "fraction": "0。5", "prompt": "３。"}
    read = JudgeCalibration.model_validate(typed)
    assert (read.k_samples, read.fraction, read.prompt) == (3, 0.5, "３。")


def test_lists_are_typed_with_chinese_punctuation():
    document = {}
    LabelList("a", "").write(document, "正面、负面，中性")
    LabelList("b", "").write(document, "正面：满意，会回购\n负面")
    Pairs("c", "").write(document, "好＝正面")
    assert [label["name"] for label in document["a"]] == ["正面", "负面", "中性"]
    assert document["b"][0] == {"name": "正面", "tooltip": "满意，会回购"}
    assert document["c"] == {"好": "正面"}


def test_a_draft_label_is_left_out():
    assert meanings(["已提交", "草稿"], "表.csv") == {"已提交": "counts", "草稿": None}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (
            "编号,问题,回答,理由,评分",
            {"id_key": "编号", "text_key": "回答", "context_keys": ["问题"]},
        ),
        (
            "x,问题,回答Ａ,回答Ｂ,评分",
            {"text_key": "问题", "response_keys": ["回答Ａ", "回答Ｂ"], "context_keys": []},
        ),
        ("x,顾客留言,评分", {"text_key": "顾客留言", "context_keys": []}),
        ("x,评审理由,评分", {}),
    ],
)
def test_the_wizard_guesses_chinese_columns_and_shows_no_reason(tmp_path, header, expected):
    width = header.count(",") - 1
    rows = (f"{n},{f'第{n}单的物流很快,' * width}{'１３５'[n % 3]}" for n in range(6))
    (tmp_path / "表.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    file = peek(tmp_path / "表.csv")
    assert guess_columns(file) == expected
    assert guess_question(file) == {"annotation_type": "likert", "size": 5}


@pytest.mark.parametrize(
    ("phrase", "text", "is_met"),
    [
        ("退款", "可以退款。", True),
        ("退货｜退款", "可以退款。", True),
        ("7天退款", "支持 ７ 天**退款**", True),
        ("AI 助手", "我是AI助手", True),
        ("7天", "17天内", False),
    ],
)
def test_a_rule_finds_a_phrase_without_spaces(phrase, text, is_met):
    assert (not list(Checks(required=[phrase]).failures(text))) == is_met


def test_length_and_lists_are_measured_without_spaces():
    text = "一、概述\n1.先退货\n（２）再退款\n①完成\n1.5倍的价格\n一般如此"
    assert Style.of(text) == Style(len(text), 0, 4, 0)
    assert length_of("请用 Python 写一个 Web 服务") == "20 characters"
    assert may_be_failure("这条评论的语气比较难说清楚", ["正面", "负面"])
    assert not may_be_failure("部分相关", ["相关", "不相关"])


def test_prompts_are_compared_and_repaired_without_spaces():
    changed = [
        each for each in diff("请判断评论的情感。", "请判断评论的语气。") if each.change != "kept"
    ]
    assert changed == [("removed", "情感"), ("added", "语气")]
    assert added_sentences({"p": "请判断。"}, {"p": "请判断。反讽算负面。"}) == ["反讽算负面。"]
    texts = {"item": "Item: {text}", "rules": "请判断评论的情感，只看整体的态度。"}
    assert worth_rewriting(texts) == ["rules"]
    assert (
        repaired("仔细看。", "请判断。只回答正面或负面。", [], ["正面"])
        == "仔细看。\n\n只回答正面或负面。"
    )


def test_searches_ignore_width_and_optional_spaces(make_run, sign_in):
    items = [{"id": f"i{n}", "text": "新的 iPhone 很好" if n else "别的东西"} for n in range(12)]
    study = {"items": items, "labels": label_rows(), "verdicts": verdict_rows()}
    run = make_run(annotation_task_name="外卖 AI 评论（一）", **study)
    findings(run, close=True)
    admin = sign_in("admin")
    for query, is_found in [("卖ａｉ评", True), ("论(一)", True), ("酒店", False)]:
        page = admin.get("/", query_string={"q": query}, follow_redirects=True)
        assert ("外卖 AI 评论（一）" in page.text) == is_found
    address = "/reports/1/disagreements"
    for query, is_found in [("的ＩＰＨＯＮＥ很", True), ("很差", False)]:
        page = admin.get(address, query_string={"q": query, "show": "all"})
        assert (page.status_code, "新的 iPhone 很好" in page.text) == (200, is_found)


def test_files_and_downloads_keep_chinese_names(tmp_path, write_config):
    assert FileStore(tmp_path / "kept").keep(io.BytesIO(b""), "评论.csv").endswith("/评论.csv")
    settings = load_config(write_config())
    for name in ("外卖", "酒店"):
        header = config_download(settings, name).headers["Content-Disposition"]
        assert header.isascii()
        assert unquote(header).endswith(f"''{name}.yaml")


def test_chinese_names_and_passwords_sign_in_and_twins_are_one_name(database, add_user, app):
    user, older = add_user("annotator", "张三(A)"), add_user("annotator", "张三（A）")
    with database.write() as session:
        people.set_password(
            session, session.get(User, user.id), people.hash_password("床前明月光，疑是地上霜")
        )
    with database.read() as session:
        assert people.find_user(session, "张三（a）").id == older.id
    form = {"name": "张三(Ａ)", "password": "床前明月光，疑是地上霜"}
    assert app.test_client().post("/login", data=form).status_code in (302, 303)
    assert people.clean_name("\u3000李四") == "李四"


def test_annotators_of_an_imported_study_get_its_labels_explained_in_chinese(tmp_path):
    results = Results([ROOT / "examples/results/promptfoo.json"], tmp_path, None)
    with in_language("zh"):
        config = ImportedStudy(results, usual_metrics(results)).write(tmp_path / "study")
    scheme = parse_settings(config).schemes[0]
    assert [(label.name, label.tooltip) for label in scheme.labels] == [
        ("pass", "通过"),
        ("fail", "未通过"),
    ]
