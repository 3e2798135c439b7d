"""An item's texts as HTML. Markup in them stays text, and nothing in them is fetched."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Collection, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from markupsafe import Markup

from blindcal.items.images import Image, split_at_images
from blindcal.messages import message
from blindcal.rendering.budget import OverBudgetError, TimeBudget

if TYPE_CHECKING:
    from markdown_it.token import Token

MAX_CHARACTERS = 100_000
MAX_TOKENS = 20_000
PARSING_SECONDS, HIGHLIGHTING_SECONDS = 0.5, 0.25
SAFE_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)
CITATION = re.compile(r"[\[【]\^?[0-9]{1,4}(?: ?[,，;–-] ?[0-9]{1,4}){0,20}[\]】]")
NUMBER = re.compile(r"[0-9]+")
NOT_A_WORD = re.compile(rf"[\s\x00{re.escape(string.punctuation)}]+")


class PartRenderer:
    """Renders the texts of one part. `picture(image, alt)` gives the HTML of a stored image.

    A citation such as [2] becomes a button if its number is among `cited`.
    """

    def __init__(
        self,
        images: Sequence[Image],
        picture: Callable[[Image, str], str],
        cited: Collection[int] = (),
    ) -> None:
        self._images = {image.reference: image for image in images}
        self._picture, self._cited = picture, {str(number) for number in cited}
        self._drawn: set[Image] = set()
        self._parsing = TimeBudget(PARSING_SECONDS)
        self._highlighting = TimeBudget(HIGHLIGHTING_SECONDS)

    def plain(self, text: str) -> Markup:
        return Markup(f'<div class="as-typed" dir="auto">{self._text(text)}</div>')

    def code(self, code: str) -> Markup:
        return Markup(self._code(code, None) + self._images_not_drawn(code))

    def markdown(self, text: str) -> Markup:
        """As typed, if it is too much work or if Markdown would drop any of its words."""
        from blindcal.rendering.parser import PARSER  # slow to load, and plain text needs none

        if len(text) > MAX_CHARACTERS:
            return self.plain(text)
        try:
            with self._parsing.spending():
                tokens = PARSER.parse(text, {"budget": self._parsing})
        except (OverBudgetError, RecursionError):
            return self.plain(text)
        size = sum(1 + len(token.children or ()) for token in tokens)
        if size > MAX_TOKENS or _drops_words(tokens, text):
            return self.plain(text)
        html = "".join(self._blocks(tokens)) + self._images_not_drawn(text)
        return Markup(f'<div class="markdown">{html}</div>')

    def _code(self, code: str, language: str | None) -> str:
        from blindcal.rendering.code import highlighted  # Pygments is slow to load

        html = highlighted(code, language, self._highlighting)
        return f'<pre dir="ltr"><code>{html}</code></pre>'

    def _blocks(self, tokens: Sequence[Token]) -> Iterator[str]:
        for at, token in enumerate(tokens):
            match token.type:
                case "inline":
                    yield from self._inline(token.children or ())
                case "fence" | "code_block":
                    if info := token.info.strip():
                        yield f'<div class="code-language">{escape(info)}</div>'
                    yield self._code(token.content, info.partition(" ")[0])
                case "heading_open":  # no heading of the page, whose outline is not the item's
                    yield f'<div class="item-heading level-{token.tag[1]}" dir="auto">'
                case "heading_close":
                    yield "</div>"
                case "table_open":
                    yield '<div class="scroll" tabindex="0"><table dir="auto">'
                case "table_close":
                    yield "</table></div>"
                case "th_open" | "td_open":
                    side = str(token.attrs.get("style", "start")).removeprefix("text-align:")
                    yield f'<{token.tag if tokens[at + 1].content else "td"} class="align-{side}">'
                case "th_close":
                    yield "</th>" if tokens[at - 1].content else "</td>"
                case "list_item_open" if token.info:  # wrong numbering is there to be judged
                    yield f'<li value="{int(token.info)}">'
                case _ if not token.hidden:
                    is_outermost = token.nesting == 1 and not token.level
                    yield f'<{token.tag} dir="auto">' if is_outermost else _tag(token)

    def _inline(self, tokens: Sequence[Token]) -> Iterator[str]:
        links: list[Token] = []
        for token in tokens:
            match token.type:
                case "text" | "text_special":
                    if not (links and links[-1].markup == "autolink"):
                        yield self._text(token.content)
                case "softbreak" | "hardbreak":
                    yield "<br>\n"
                case "code_inline":
                    yield f"<code>{escape(token.content)}</code>"
                case "em_open" if token.attrs:
                    yield '<em class="dotted">'
                case "image":
                    yield self._image(token)
                case "link_open":
                    links.append(token)
                case "link_close":
                    link = links.pop()
                    yield self._address(link, "href", is_bare=link.markup == "autolink")
                case _:
                    yield _tag(token)

    def _address(self, token: Token, attribute: str, *, is_bare: bool = False) -> str:
        """Only the address itself is a link, so that no words can disguise where it leads."""
        from blindcal.rendering.parser import PARSER

        address, title = str(token.attrs[attribute]), str(token.attrs.get("title", ""))
        if attribute == "href" and SAFE_ADDRESS.match(address):
            shown = escape(address)
            shown = f'<a href="{shown}" target="_blank" rel="noopener noreferrer">{shown}</a>'
        else:
            shown = self._text(PARSER.normalizeLinkText(address))
        if is_bare:
            return f"<bdi>{shown}</bdi>"
        return f' <bdi class="address">({shown}{self._title(title)})</bdi>'

    def _title(self, title: str) -> str:
        return f" “{self._text(title)}”" if title else ""

    def _image(self, token: Token) -> str:
        if image := self._images.get(str(token.attrs["src"])):
            title = str(token.attrs.get("title", ""))
            return self._draw(image, token.content) + self._title(title)
        note = escape(message("web_image", "Image not loaded:"))
        words = f"{note} {self._text(token.content)}{self._address(token, 'src')}"
        return f'<span class="web-image">{words}</span>'

    def _text(self, text: str) -> str:
        return "".join(
            self._with_citations(escape(piece)) if isinstance(piece, str) else self._draw(piece)
            for piece in split_at_images(text, self._images.values())
        )

    def _draw(self, image: Image, alt: str = "") -> str:
        self._drawn.add(image)
        return str(self._picture(image, alt))

    def _images_not_drawn(self, text: str) -> str:
        """A judge is sent an image even if it is named in code, so people must see it too."""
        pieces = split_at_images(text, set(self._images.values()) - self._drawn)
        return "".join(self._draw(each) for each in pieces if isinstance(each, Image))

    def _with_citations(self, html: str) -> str:
        return CITATION.sub(self._citation, html) if self._cited else html

    def _citation(self, found: re.Match[str]) -> str:
        numbers = NUMBER.findall(found[0])
        if len(numbers) == 1:
            return self._button(numbers[0], found[0])
        return NUMBER.sub(lambda number: self._button(number[0], number[0]), found[0])

    def _button(self, number: str, text: str) -> str:
        button = f'<button type="button" class="citation" data-cites="{number}">{text}</button>'
        return button if number in self._cited else text


def _tag(token: Token) -> str:
    return f"</{token.tag}>" if token.nesting == -1 else f"<{token.tag}>"


def _drops_words(tokens: Sequence[Token], text: str) -> bool:
    """As it does with a table's surplus cells, and with blocks that are nested too deep."""
    kept = "".join(token.info + token.content for token in tokens if token.nesting != -1)
    return len(NOT_A_WORD.sub("", kept)) < len(NOT_A_WORD.sub("", text))
