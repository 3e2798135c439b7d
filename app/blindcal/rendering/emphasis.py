"""Markdown's emphasis in text that has no spaces between its words."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis

from blindcal.text import WIDE

WIDE_CHARACTER = re.compile(f"[{WIDE}]")


def wide_emphasis(parser: MarkdownIt) -> None:
    """A plugin. An `em` around wide characters, which have no italics, gets the class `dotted`."""
    parser.inline.ruler.at("emphasis", _delimit)
    parser.core.ruler.push("dotted", _dot)


def _delimit(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after bold text that ends in punctuation, and Chinese has none."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    last = state.src[start - 1 : start] or " "
    following = state.src[state.pos : state.pos + 1] or " "
    if state.src[start] == "*" and WIDE_CHARACTER.search(last + following):
        for each in state.delimiters[start - state.pos :]:
            if each.length > 1:
                each.open, each.close = not following.isspace(), not last.isspace()
            elif last.isalnum() and following.isalnum():  # as likely a product, like 2*3*4
                each.open = each.close = False
    return True


def _dot(state: StateCore) -> None:
    for block in state.tokens:
        opened = []
        for token in block.children or ():
            if token.type == "em_open":
                opened.append(token)
            elif token.type == "em_close":
                opened.pop()
            elif opened and WIDE_CHARACTER.search(token.content):
                opened[-1].attrSet("class", "dotted")
