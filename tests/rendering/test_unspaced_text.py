import pytest
from jinja2 import Environment

from blindcal.items.content import Content
from blindcal.items.formats import Formats
from blindcal.items.summary import summary_of
from blindcal.labelling.guidelines import markdown
from blindcal.rendering.markdown import PartRenderer
from blindcal.templating import prepare


@pytest.mark.parametrize("render", [markdown, lambda text: PartRenderer([], str).markdown(text)])
@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**重点：**文字**其次：**文字", "<strong>重点：</strong>文字<strong>其次：</strong>文字"),
        ("这是**“引文”**吧", "这是<strong>“引文”</strong>吧"),
        ("占**50%**以上", "占<strong>50%</strong>以上"),
        ("长*宽*高", "长*宽*高"),
        ("注意：*不要*。 *no*", '注意：<em class="dotted">不要</em>。 <em>no</em>'),
        ("**Note:**text", "**Note:**text"),
        ("第一行\n第二行", "第一行<br>\n第二行"),
    ],
)
def test_emphasis_needs_no_spaces(render, text, html):
    assert html in render(text)


def test_text_is_cut_at_a_space_only_if_one_is_near():
    environment = Environment(autoescape=True)
    prepare(environment)
    cut = environment.from_string("{{ text|truncate(60) }}").render
    assert cut(text="GPT " + "答" * 99) == "GPT " + "答" * 55 + "…"
    assert cut(text="answer " * 20) == "answer " * 7 + "answer…"


def test_a_line_break_leaves_no_gap_in_a_summary():
    content = Content("已发货。\n请查收 one\ntwo", {}, ())
    assert summary_of(content, Formats()) == "已发货。请查收 one two"
