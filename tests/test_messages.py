"""Every message in the source can be extracted, translated and filled in."""

import ast
import re
import sys
from collections import defaultdict
from functools import reduce
from gettext import NullTranslations
from importlib import import_module
from string import Formatter
from types import MappingProxyType
from typing import NamedTuple

import pytest
from jinja2 import Environment
from pydantic import TypeAdapter

from blindcal import templating
from blindcal.config.loading import parse_settings
from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.judges.diagnosis import AT_LIMIT
from blindcal.messages import SETTING, Message, in_words, sentences, translated_by, verbatim
from blindcal.web.setting_labels import label_of
from tests.support.commands import run
from tests.support.studies import ROOT
from tests.test_docs import keys

FORMS = {"message": 1, "plural": 2}
RESERVED = {"verbatim", "sentences"}
OWN_FORMATS = re.compile(r"number\d?|percent|limit|and|commas|sentences|lines|keys")
MAY_SPELL_KEYS = ("blindcal.cli", "blindcal.library", "blindcal.web.api")


class Call(NamedTuple):
    module: str
    node: ast.Call
    is_in_a_function: bool

    @property
    def where(self):
        return f"{self.module}, line {self.node.lineno}"

    @property
    def given(self):
        return {keyword.arg for keyword in self.node.keywords}


def calls_in(node, module, is_in_a_function=False):
    if isinstance(node, ast.Call):
        yield Call(module, node, is_in_a_function)
    is_in_a_function |= isinstance(node, ast.FunctionDef | ast.Lambda)
    for child in ast.iter_child_nodes(node):
        yield from calls_in(child, module, is_in_a_function)


@pytest.fixture(scope="module")
def calls():
    found = []
    for path in (ROOT / "app" / "blindcal").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT / "app").with_suffix("").parts)
        found += calls_in(ast.parse(path.read_text("utf-8")), module.removesuffix(".__init__"))
    return found


@pytest.fixture(scope="module")
def declarations(calls):
    """Each call of `message` or `plural`, with its code and its templates."""
    found = []
    for call in calls:
        if forms := FORMS.get(getattr(call.node.func, "id", None)):
            texts = [each.value for each in call.node.args if isinstance(each, ast.Constant)]
            assert len(texts) == len(call.node.args) == 1 + forms, f"{call.where}: not literals"
            found.append((call, texts[0], tuple(texts[1:])))
    return found


def fields(templates):
    parsed = (part for each in templates for part in Formatter().parse(SETTING.sub("", each)))
    return [(name, spec) for _, name, spec, _ in parsed if name is not None]


def parameters(templates):
    return {name for name, _ in fields(templates)} | ({"count"} if len(templates) > 1 else set())


def test_a_code_has_one_template(declarations):
    by_code = defaultdict(set)
    for _, code, templates in declarations:
        by_code[code].add(templates)
    assert {"http_404", "file_read"} <= by_code.keys()
    assert not RESERVED & by_code.keys()
    assert {code: each for code, each in by_code.items() if len(each) > 1} == {}


def test_a_declaration_gives_the_parameters_of_its_template(declarations):
    """One at the top of a module may give none, and be called with them later."""
    assert [
        call.where
        for call, _, templates in declarations
        if (call.given or call.is_in_a_function)
        and None not in call.given
        and call.given != parameters(templates)
    ] == []


def test_a_declared_message_is_called_with_its_parameters(calls, declarations):
    wanted = {code: parameters(templates) for _, code, templates in declarations}
    checked = {}
    for call in calls:
        names = ast.unparse(call.node.func).split(".")
        if names[-1].isupper() and None not in call.given:
            called = reduce(
                lambda at, name: getattr(at, name, None), names, import_module(call.module)
            )
            if isinstance(called, Message):
                checked[call.where] = call.given == wanted[called.code]
    assert checked
    assert [where for where, fits in checked.items() if not fits] == []


def test_every_format_is_one_that_can_be_applied(declarations):
    for _, _, templates in declarations:
        for _, spec in fields(templates):
            if not OWN_FORMATS.fullmatch(spec):
                format(1, spec)


def test_a_setting_that_a_message_names_is_a_config_key_with_a_label(declarations):
    named = {key for _, _, forms in declarations for each in forms for key in SETTING.findall(each)}
    known = [f".{key}" for key, _ in keys(Settings)]
    assert "max_concurrency" in named
    assert [key for key in named if not any(each.endswith(f".{key}") for each in known)] == []
    assert [key for key in named if not label_of(key)] == []


def test_no_message_spells_out_a_key_whose_field_has_a_label(declarations):
    """Write `{setting.KEY}` instead. Keys of one word cannot be told from plain English."""
    names = {key.rpartition(".")[2] for key, _ in keys(Settings)}
    labelled = {name for name in names if "_" in name and label_of(name)}
    assert [
        (code, word)
        for call, code, templates in declarations
        if not call.module.startswith(MAY_SPELL_KEYS)
        for word in re.findall(r"(?<![{\w])\w+", SETTING.sub("", " ".join(templates)))
        if word in labelled
    ] == []


def test_babel_extracts_every_message_with_its_code_as_context(declarations, extracted):
    """Babel misses a declaration in a list or a call inside another: give that one a name."""
    found = {
        (e.context, tuple(e.id) if e.pluralizable else (e.id,))
        for e in extracted
        if e.context and any(file.endswith(".py") for file, _ in e.locations)
    }
    assert found == {(code, templates) for _, code, templates in declarations}


def test_a_stored_code_is_a_sentence_in_a_process_that_never_declared_it():
    stored = {"code": "rule_point_missing", "params": {"phrase": "refund"}}
    program = f"from blindcal.messages import in_words; print(in_words([{stored}]))"
    assert run(sys.executable, "-c", program).stdout.strip() == "['lacks “refund”']"


def test_on_a_page_a_config_file_and_a_json_document_still_have_keys():
    settings = {"item_properties": {"response_keys": ["only"]}}
    with translated_by(NullTranslations(), label_of):
        with pytest.raises(InputError) as refusal:
            parse_settings(settings)
        assert "response_keys must be two different columns" in str(refusal.value.message)
        assert str(AT_LIMIT).endswith("Lower “Calls at once”.")
        assert in_words(AT_LIMIT.to_json()).endswith("Lower max_concurrency.")
        assert TypeAdapter(Message).dump_python(AT_LIMIT).endswith("Lower max_concurrency.")


class Unspaced(NullTranslations):
    WORDS = MappingProxyType(
        {"{first}, {second}": "{first}、{second}", "{first} {second}": "{first}{second}"}
    )

    def pgettext(self, context, message):
        return self.WORDS.get(message, message)


def test_lists_and_sentences_are_joined_as_the_language_does_it():
    environment = Environment(autoescape=True)
    templating.prepare(environment)
    page = environment.from_string(
        '{{ _("{all:commas}", all=all) }}|{{ all|commas }}|{{ both }}|'
        "{{ one }}\n {{ one }}|{{ own }}"
    )
    one = verbatim("好。")
    given = {"all": ["<", "b"], "one": one, "both": sentences(one, one), "own": "好。 好"}
    assert page.render(given) == "&lt;, b|&lt;, b|好。 好。|好。\n 好。|好。 好"
    with translated_by(Unspaced()):
        assert page.render(given) == "&lt;、b|&lt;、b|好。好。|好。好。|好。 好"
