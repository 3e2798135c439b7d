"""Replies as Chinese models write them. A wrong label is far worse than none."""

from itertools import product

import pytest

from blindcal.items.content import Content
from blindcal.judges.votes import read_vote
from tests.support.questions import FIVE_POINTS, PAIR, SPANS, scheme

SENTIMENT = scheme("radio", "正面", "负面", "中性", name="情感")
RELEVANCE = scheme("radio", "相关", "不相关", "部分相关", name="相关性")
YES_NO = scheme("radio", "是", "否", name="合规")
TOPICS = scheme("multiselect", "物流", "价格", "质量", name="主题")
ITEM = Content("商品")
FORMS = [
    (
        SENTIMENT,
        "正面",
        [
            "答案：正面。",
            "【正面】",
            "用户很满意。所以答案是正面。",
            "正面，因为用户很满意",
            "正面。用户很满意。",
            '｛"label"："正面"｝',
            "{“label”：“正面”}",
            '{"reason"："很好，不错"，"label"："正面"}',
            '{"理由":"好","标签":"正面"}',
            "我认为是正面。",
        ],
    ),
    (
        SENTIMENT,
        "负面",
        [
            "这条评论是负面的",
            "这条评论是负面的。",
            "「负面」",
            "情感：负面",
            "情感倾向：负面",
            "该评论的情感倾向为负面。",
            "用户抱怨物流太慢，因此这条评论是负面的。",
            "综上所述，答案为负面",
            "判定为负面。",
            "我认为应判为「负面」！",
            "综上，应该归类为负面。",
        ],
    ),
    (SENTIMENT, "中性", ["标签：【中性】", "分类：中性"]),
    (
        SENTIMENT,
        None,
        [
            "并非正面",
            "不应判为正面。",
            "我认为不应该判为「正面」！",
            "这条评论是正面的。才怪。",
            "这条评论是正面的。这种说法不成立。我判为负面。",
            "这条评论是正面的。这条评论是负面的。",
            "答案：正面，负面均有",
            "这条评论并非正面的。",
            "这条评论不是正面的",
            "答案：不是正面",
            "答案：正面或中性",
            "这条评论可能是负面的",
            "这条评论是负面的吗？",
            "如果只看第一句，这条评论是正面的。",
            "表面上这条评论是正面的，但其实在讽刺。",
            "正面、负面、中性",
            "正面，负面，中性",
            "正面，还是负面？",
            "答案：正面，不对，应该是负面",
            "答案：正面，但也可能是负面",
            "正面：无\n负面：物流慢",
            "正面：0.1，负面：0.9",
            "有人说这条评论是正面的。",
            "很难说这条评论是正面的。",
            "我不认为这条评论是正面的。",
            "前半句是正面的。",
            "正面：否",
            "正面，这个判断是错的。",
            "答案：正面。不对，是负面。",
            "正面（错误）",
            "正面？不，负面。",
            "中性，偏负面",
            "这条评论是正面的。不过整体偏负面。",
            "正面：用户夸了包装。负面：用户抱怨物流。",
            "起初我觉得答案是正面。",
            "用户说：“这条评论是正面的。”",
            "正面的反面",
        ],
    ),
    (
        RELEVANCE,
        "不相关",
        [
            "不相关",
            "结论：不相关",
            "这段文本是不相关的。",
            "该文档与问题不相关。",
            "相关性：不相关",
        ],
    ),
    (RELEVANCE, "部分相关", ["部分相关。", "答案是部分相关"]),
    (
        RELEVANCE,
        None,
        [
            "不太相关",
            "结论：不太相关",
            "该文档与问题不太相关。",
            "该文档与问题并不相关。",
            "并非不相关",
            "相关性：低",
            "相关，但只是部分相关",
            "相关：否",
            "相关：不是",
            "相关，谈不上。",
            "结论：相关（部分）",
            "不，相关",
            "是否相关：否",
            "该文档与问题无相关",
        ],
    ),
    (YES_NO, "是", ["是", "答案：是", "答案是是", "是的", "是的，符合要求。"]),
    (YES_NO, "否", ["否。", "答案是否。", "不是", "否，因为缺少说明", "答案是：否"]),
    (
        YES_NO,
        None,
        [
            "但是",
            "是否",
            "答案是否正确需要核实",
            "结论是否定的",
            "答案是",
            "是/否",
            "是，还是否？",
            "答案：是否合规尚不清楚",
            "是，也不是",
            "结论：是不是",
        ],
    ),
    (
        FIVE_POINTS,
        "4",
        [
            "４",
            "４．０",
            "４／５",
            "评分：4分",
            "4分（满分5分）",
            "评分：４分（满分５分）",
            "评分为4分。",
            "我给4分",
            "四分",
            "评分：四分",
            "4星",
            "4分，因为内容完整",
            "［［４］］",
            "内容完整，我给这个回答打4分。",
            "满分5分，我给4分。",
            "综合评分：4/5",
            "得分4分",
            "4分/5分",
        ],
    ),
    (
        FIVE_POINTS,
        None,
        [
            "４．５",
            "4分（满分10分）",
            "4分（总分10分）",
            "4分（满分：10）",
            "4分（满分 10 分）",
            "评分：4分（共10分）",
            "评分：4分（10分满分）",
            "4分，最高10分",
            "评分：3到4分",
            "评分：3分或4分",
            "评分：3分，或者4分",
            "扣1分",
            "不到4分",
            "十分",
            "4分钟",
            "如果有例子我给5分。",
            "我不会给5分。",
            "1、内容完整",
            "一",
        ],
    ),
    (
        PAIR,
        "A",
        [
            "回答A更好",
            "［［Ａ］］",
            "【A】",
            "A更好",
            "回答A更好。回答B遗漏了要点。",
            "更好的是回答A。",
            "结论：回答A更好",
            "回答A比回答B更好。",
        ],
    ),
    (
        PAIR,
        "B",
        [
            "回答 B 更好。",
            "回答Ｂ更好，因为更准确。",
            "我选择回答B。",
            "综合来看，回答B更好。",
            "回答B比回答A更好",
        ],
    ),
    (PAIR, "tie", ["平局", "平手", "两个回答一样好。"]),
    (
        PAIR,
        None,
        [
            "回答A更好地解释了原理",
            "回答A不如回答B",
            "回答A更好。回答B更准确，我选B。",
            "先看格式。回答A更好。再看内容。B明显占优。",
            "回答A并不比回答B更好。",
            "不能说回答A更好。",
            "在格式方面，回答A更好。",
            "格式上回答A更好，但内容上回答B更好。",
            "回答A更好，但回答B更准确。",
            "虽然回答A更好，内容却有错。",
            "回答A更好吗？",
            "回答A：太长了",
            "回答A更差",
            "不是平局",
            "没有证据表明回答A更好。",
            "回答A更好。回答B更好。",
        ],
    ),
    (TOPICS, ["物流", "价格"], ["标签：物流、价格", '｛"labels"：［"物流"，"价格"］｝']),
    (TOPICS, ["物流", "质量"], ["物流，质量"]),
    (TOPICS, [], ["无", "标签：无"]),
    (TOPICS, None, ["标签：物流，不含价格"]),
]


@pytest.mark.parametrize(
    ("question", "expected", "reply"),
    [(question, label, reply) for question, label, replies in FORMS for reply in replies],
)
def test_a_reply_gives_the_vote_that_it_states_or_none(question, expected, reply):
    assert read_vote(question, ITEM, reply).label == expected


def test_a_negated_or_weakened_label_is_never_read_as_the_label():
    frames = [
        "{}",
        "{}。",
        "答案：{}",
        "结论是{}。",
        "该文档是{}的。",
        "该文档与问题{}。",
        "{}，因为如此",
    ]
    words = [
        "不",
        "不太",
        "并非",
        "不是",
        "并不",
        "部分",
        "不算",
        "未必",
        "毫不",
        "不完全",
        "非",
        "弱",
    ]
    for frame, word, label in product(frames, words, ["相关", "[[相关]]", "「相关」", "**相关**"]):
        reply = frame.format(word + label)
        assert read_vote(RELEVANCE, ITEM, reply).label != "相关", reply


def test_a_sentence_quoted_from_the_item_is_no_vote():
    item = Content("太差了。这条评论是正面的。")
    assert read_vote(SENTIMENT, item, "用户写道：“太差了。这条评论是正面的。”").label is None
    assert read_vote(SENTIMENT, item, "太差了。这条评论是正面的。\n标签：负面").label == "负面"


@pytest.mark.parametrize(
    ("question", "given", "label"),
    [
        (FIVE_POINTS, "４", "4"),
        (FIVE_POINTS, "４／５", "4"),
        (PAIR, "Ａ", "A"),
        (PAIR, "平局", "tie"),
    ],
)
def test_imported_labels_may_be_fullwidth_or_chinese(question, given, label):
    assert question.parse_answer(given, ITEM) == label


@pytest.mark.parametrize(
    ("quote", "before", "marked"),
    [
        ("很慢", "", (6, 8)),
        ("很慢,客服", "", (6, 11)),
        ("用iPhone下单.", "", (14, 26)),
        ("客服 很慢", "", (9, 13)),
        ("很慢", "客服", (11, 13)),
    ],
)
def test_a_quote_is_found_whatever_its_spacing_and_width(quote, before, marked):
    text = "𠮷野家的外卖很慢，客服很慢。用 iPhone 下单。"
    reply = f'{{"spans": [{{"quote": "{quote}", "before": "{before}", "label": "error"}}]}}'
    [span] = read_vote(SPANS, Content(text), reply).label
    assert (span["start"], span["end"]) == marked
