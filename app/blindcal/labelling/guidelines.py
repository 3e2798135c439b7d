"""Guidelines are Markdown. HTML in them stays text, and they load no image."""

from functools import lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from blindcal.rendering.emphasis import wide_emphasis

_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image").use(wide_emphasis)


@lru_cache
def markdown(text: str) -> Markup:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h4"  # under the question, however the author numbered them
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy forbids
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
