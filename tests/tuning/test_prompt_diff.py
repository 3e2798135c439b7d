import pytest

from blindcal.tuning.prompt_diff import diff


def test_a_changed_line_is_marked_by_word_and_a_rewritten_line_whole():
    before = "Mark it wrong if any claim is false today\nKeep\nBe brief"
    after = "Mark it wrong if any claim is not supported today\nKeep\nGive your reason"
    assert [each for each in diff(before, after) if each.change != "kept"] == [
        ("removed", " false"),
        ("added", " not supported"),
        ("removed", "Be brief\n"),
        ("added", "Give your reason\n"),
    ]


@pytest.mark.parametrize(
    ("before", "after"), [("a b  c\n\n d ", "a  b c\n e\t"), ("", "x"), ("一二 三", "一二 四 三")]
)
def test_both_prompts_can_be_read_back_from_the_pieces(before, after):
    pieces = diff(before, after)
    assert "".join(text for change, text in pieces if change != "added") == before + "\n"
    assert "".join(text for change, text in pieces if change != "removed") == after + "\n"


def test_chinese_is_marked_by_character():
    pieces = diff("如果回答有错误，就判为不合格。", "如果回答有遗漏，就判为不合格。")
    changed = [each for each in pieces if each.change != "kept"]
    assert changed == [("removed", "错误"), ("added", "遗漏")]
