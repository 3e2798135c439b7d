"""Code, coloured by Pygments through the classes in static/parts.css."""

import re
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token

from blindcal.rendering.budget import OverBudgetError, TimeBudget

# A regular expression cannot be interrupted, so the budget alone does not stop a lexer that
# backtracks. Only these lexers are used, and only on code of an ordinary shape.
LEXERS = {
    *("bash", "c", "cpp", "csharp", "css", "diff", "docker", "go", "html", "java", "javascript"),
    *("json", "kotlin", "lua", "php", "python", "ruby", "rust", "splus", "sql", "swift", "toml"),
    *("typescript", "xml", "yaml"),
}
MAX_CHARACTERS = 12_000
UNUSUAL = re.compile(r"^.{400}|\s{120}", re.MULTILINE)

CLASSES = {
    Token.Comment: "code-comment",
    Token.Keyword: "code-keyword",
    Token.Operator.Word: "code-keyword",
    Token.String: "code-string",
    Token.Number: "code-number",
    Token.Name.Builtin: "code-number",
    Token.Name.Function: "code-name",
    Token.Name.Class: "code-name",
    Token.Name.Tag: "code-name",
    Token.Name.Decorator: "code-name",
    Token.Generic.Inserted: "code-string",
    Token.Generic.Deleted: "code-removed",
}
TELLTALES = {
    "json": r'\A\s*[\[{]\s*["\[{]',
    "diff": r"^@@ -\d",
    "bash": r"\A#!.*sh\b",
    "php": r"\A<\?php",
    "html": r"\A\s*<[!?a-zA-Z]",
    "cpp": r"^#include\b",
    "go": r"^func ",
    "rust": r"^(pub )?fn |^use \w+::",
    "java": r"^(public|package) ",
    "python": r"^ *(async def|def|class) .*:$|^from \S+ import |^import [\w.]+( as \w+)?$",
    "javascript": r"^(export|function|const|let) ",
    "sql": r"(?i)\A\s*(select|with|insert|update|create)\s",
}
"""For a code part, which does not name its language. Pygments guesses slowly, and badly."""


def highlighted(code: str, language: str | None, budget: TimeBudget) -> str:
    """HTML with every character of the code. A `language` of None is guessed."""
    if len(code) > MAX_CHARACTERS or UNUSUAL.search(code):
        return escape(code)
    name = _names().get(_guessed(code) if language is None else language.lower())
    if name is None:
        return escape(code)
    lexer, ended = _lexer(name), code.removesuffix("\n") + "\n"
    try:
        with budget.spending():
            pieces = list(_pieces(lexer, ended, budget))
    except (OverBudgetError, RecursionError):
        return escape(code)
    if "".join(text for _, text in pieces) != ended:
        return escape(code)
    runs = groupby(pieces, key=lambda piece: piece[0])
    return "".join(_span(style, "".join(text for _, text in run)) for style, run in runs)


def _pieces(lexer: Lexer, code: str, budget: TimeBudget) -> Iterator[tuple[str, str]]:
    for _, kind, text in lexer.get_tokens_unprocessed(code):
        budget.check()
        yield next((CLASSES[each] for each in kind.split()[::-1] if each in CLASSES), ""), text


def _span(style: str, text: str) -> str:
    return f'<span class="{style}">{escape(text)}</span>' if style else escape(text)


def _guessed(code: str) -> str:
    found = (name for name, sign in TELLTALES.items() if re.search(sign, code, re.MULTILINE))
    return next(found, "")


@cache
def _names() -> dict[str, str]:
    """Each lexer by all of its aliases."""
    known = (aliases for _, aliases, *_ in get_all_lexers(plugins=False))
    names = {each: name for aliases in known for name in LEXERS & {*aliases} for each in aliases}
    return names | {"jsx": "javascript", "tsx": "typescript", "yml": "yaml", "console": "bash"}


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, startinline=True)
