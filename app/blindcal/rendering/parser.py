"""Markdown as it is read in items."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from blindcal.rendering.emphasis import wide_emphasis

NOT_MARKUP = re.compile(
    r"\\[^\n]"  # C:\_tmp and \(x\)
    r"|(?<=[0-9A-Za-z)])\*{1,2}(?=[0-9A-Za-z(])"  # 2*3*4
    r"|__[0-9A-Za-z]{1,40}(?:_[0-9A-Za-z]{1,40}){0,5}__"  # __init__
)


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default", {"maxNesting": 20})
        # A link's definition would vanish from view, and an entity is HTML.
        self.disable(["reference", "entity"])
        self.use(wide_emphasis)
        self.block.ruler.before("table", "budget", self._check_budget)
        self.inline.ruler.before("text", "budget", self._check_budget)
        self.inline.ruler.before("escape", "as_typed", self._keep_as_typed)

    def validateLink(self, url: str) -> bool:
        """Every address is shown. `PartRenderer` decides which ones can be followed."""
        return True

    @staticmethod
    def _check_budget(state: StateBlock | StateInline, *_: object) -> bool:
        state.env["budget"].check()
        return False

    @staticmethod
    def _keep_as_typed(state: StateInline, silent: bool) -> bool:
        """Standard Markdown would hide these signs, and people would judge another text."""
        found = NOT_MARKUP.match(state.src, state.pos, state.posMax)
        if found:
            state.pending += "" if silent else found[0]
            state.pos = found.end()
        return bool(found)


PARSER = _Parser()
