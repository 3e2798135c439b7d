"""Removes a model's thinking, which is full of answers that it went on to reject."""

import re

_THOUGHT = (
    r"(?:\w{1,10}:)?"
    r"(?:think|thinking|thoughts?|reasoning|scratchpad|inner_monologue|analysis|reflection)"
)
_OPENS = (
    rf"<\|?{_THOUGHT}(?: [^<>]{{0,80}})?\|?>",
    rf"<\|(?:begin|start)_(?:of_)?{_THOUGHT}\|>",
    r"\[think(?:ing)?\]|◁think▷|<\|channel>thought",
    r"<\|channel\|>\s{0,3}(?:analysis|commentary)",
    r"\A\s{0,9}thinking\.\.\.\n",
)
_CLOSES = (
    rf"<\|?/{_THOUGHT}\|?>",
    rf"<\|end_(?:of_)?{_THOUGHT}\|>",
    r"\[/think(?:ing)?\]|◁/think▷|<channel\|>",
    r"<\|channel\|>\s{0,3}final(?:\s{0,3}<\|constrain\|>\w{0,20})?",
    r"assistantfinal",  # a change of channel, where a server strips the special tokens
    r"\.\.\.done thinking\.",
    r"\[begin final response\]|\nhere is my response:",
)
MARKER = re.compile(
    rf"(?=[<\[◁a.\n]|\A)(?:(?P<opens>{'|'.join(_OPENS)})|{'|'.join(_CLOSES)})", re.IGNORECASE
)
NO_CONTENT = re.compile(
    r"<\|start\|>assistant|<[|｜][\w▁]{1,30}[|｜]>|</s>|<end_of_turn>|\[END FINAL RESPONSE\]"
    r"|\A\s*+```think\w*+(?:[^`]++|`(?!``))*+(?:```)?"
)
JSON_START = re.compile(r"\s*+(?:```(?:json)?\s*+)?\{")


def without_thinking(text: str) -> str:
    # A marker inside a JSON string is only being mentioned.
    if JSON_START.match(text) and "\n</think" not in text:
        return text
    kept: list[str] = []
    start: int | None = 0  # None while the model thinks
    for marker in MARKER.finditer(text):
        if _is_quoted(marker):
            continue
        if not marker["opens"]:
            if start is not None:  # some chat templates open the block themselves
                kept.clear()
            start = marker.end()
        elif start is not None:
            kept.append(text[start : marker.start()])
            start = None
    return NO_CONTENT.sub("\n", "\n".join(kept if start is None else [*kept, text[start:]]))


def _is_quoted(marker: re.Match[str]) -> bool:
    before = marker.string[max(marker.start() - 2, 0) : marker.start()]
    return before in (' "', " '", " `", " “")
