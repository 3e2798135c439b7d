"""Every catalogue is complete, fits the English, and follows the glossary in docs/languages.md."""

import re
from string import Formatter

import pytest
from babel.messages import Catalog
from babel.messages.pofile import read_po
from jinja2 import Environment, nodes

from blindcal.languages import CATALOGUES
from tests.support.studies import ROOT

SOURCES = {path.parts[-3]: path for path in CATALOGUES.glob("*/LC_MESSAGES/messages.po")}
TAG = re.compile(r"</?[a-z][^<>]*>")
NOT_WORDS = re.compile(
    r"\{[^{}]*\}|<code>.*?</code>|`[^`]*`|<[^<>]*>|“\w+”|--[\w-]+|\w+[_.=]\w[\w.]*"
)
TERMS = {
    "judge": r"\b(?:the|a|this|each) judge\b",
    "blind labelling": r"\bblind labell?ing\b",
    "human label": r"\bhuman labels?\b",
    "annotator": r"\bannotators?\b",
    "agreement": r"\bagreement\b",
    "accuracy": r"\baccuracy\b",
    "interval": r"\bintervals?\b",
    "calibration": r"\bcalibration\b",
    "position bias": r"\bposition bias\b",
    "held-out test set": r"\bheld-out test set\b",
    "adjudication": r"\badjudicat(?:ion|e|ed)\b",
}
"""How to find a term of the glossary in the English."""
WRONG_WORDS = (
    "法官",
    "裁判",
    "评委",
    "注释者",
    "注释员",
    "盲注",
    "保留集",
    "信赖区间",
    "位置偏见",
    "您",
)


def catalogue_of(code):
    with SOURCES[code].open("rb") as file:
        return read_po(file, abort_invalid=True)


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def entries(catalogue):
    return {(each.context, *forms(each.id)): each for each in catalogue if each.id}


def placeholders(text):
    try:
        return {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}
    except ValueError:
        return "unbalanced braces"


def faults(catalogue, template):
    have, wanted = entries(catalogue), entries(template)
    found = [("missing", key) for key in wanted.keys() - have.keys()]
    found += [("obsolete", key) for key in [*(have.keys() - wanted.keys()), *catalogue.obsolete]]
    found += [("fuzzy", "the header")] * catalogue.fuzzy
    for key, entry in have.items():
        translated, english = forms(entry.string), forms(entry.id)
        count = catalogue.num_plurals if entry.pluralizable else 1
        # A language's only form must say all that the English plural says.
        models = english[-1:] if count == 1 else english
        if len(translated) != count or not all(translated):
            found.append(("missing", key))
        elif entry.fuzzy:
            found.append(("fuzzy", key))
        elif any(placeholders(each) not in map(placeholders, models) for each in translated):
            found.append(("placeholders", key))
        elif any(tags(each) not in map(tags, models) for each in translated):
            found.append(("tags", key))
    return found


def tags(text):
    return sorted(TAG.findall(text))


def glossary():
    """The Chinese for each English term, with its short forms."""
    section = (ROOT / "docs/languages.md").read_text("utf-8").partition("## Glossary")[2]
    rows = re.findall(r"^\| (.+?) \| (.+?) \|$", section, re.MULTILINE)
    return {english: re.findall(r"[一-鿿]+", chinese) for english, chinese in rows}


def departures(catalogue):
    found, chinese_for = [], glossary()
    for entry in entries(catalogue).values():
        english, chinese = NOT_WORDS.sub("", forms(entry.id)[-1]), forms(entry.string)[0]
        found += [(word, chinese) for word in WRONG_WORDS if word in chinese]
        for term, pattern in TERMS.items():
            is_used = re.search(pattern, english, re.IGNORECASE)
            if chinese and is_used and not any(word in chinese for word in chinese_for[term]):
                found.append((term, chinese))
    return found


def catalogue_with(english, chinese=None, **options):
    catalogue = Catalog("zh", fuzzy=False)
    catalogue.add(english, chinese, **options)
    return catalogue


@pytest.mark.parametrize("code", SOURCES)
def test_a_catalogue_is_complete_and_fits_the_english(code, extracted):
    assert faults(catalogue_of(code), extracted) == [], "Run `make catalogues`, then translate."


@pytest.mark.parametrize(
    ("english", "chinese", "fault"),
    [
        ("<b>{a}</b> of {b:,}", "{b:,} 个中的 <b>{a}</b> 个", None),
        (("One item", "{count} items"), ("{count} 条",), None),
        ("Save", "", "missing"),
        (("One item", "{count} items"), ("",), "missing"),
        (("One item", "{count} items"), ("一条",), "placeholders"),
        ("{a} of {b}", "{a} 个", "placeholders"),
        ("{a}", "{a}{b}", "placeholders"),
        ("{share:percent}", "{share}", "placeholders"),
        ("Raise {setting.budget}.", "提高{setting.max_tokens}。", "placeholders"),
        ("{a}", "{a", "placeholders"),
        ("<b>Save</b>", "<b>保存", "tags"),
        ('<a href="{to}">Go</a>', '<a title="{to}">前往</a>', "tags"),
        ("Save", "<script>保存</script>", "tags"),
    ],
)
def test_a_faulty_translation_is_found(english, chinese, fault):
    found = faults(catalogue_with(english, chinese), catalogue_with(english))
    assert [kind for kind, _ in found] == ([fault] if fault else [])


def test_an_entry_that_is_fuzzy_absent_or_no_longer_used_is_found():
    template = catalogue_with("Save")
    fuzzy = catalogue_with("Save", "保存", flags=["fuzzy"])
    assert faults(fuzzy, template) == [("fuzzy", (None, "Save"))]
    assert faults(catalogue_with("Save", "保存", context="old"), template) == [
        ("missing", (None, "Save")),
        ("obsolete", ("old", "Save")),
    ]
    commented_out = catalogue_with("Save", "保存")
    commented_out.obsolete["Keep"] = None
    assert faults(commented_out, template) == [("obsolete", "Keep")]


@pytest.mark.slow
def test_the_chinese_follows_the_glossary():
    assert departures(catalogue_of("zh")) == []


def test_a_departure_from_the_glossary_is_found():
    assert departures(catalogue_with("Ask the judge", "询问评审模型")) == []
    assert departures(catalogue_with("Ask the judge", "询问法官")) == [
        ("法官", "询问法官"),
        ("judge", "询问法官"),
    ]
    assert departures(catalogue_with("Accuracy", "精确率")) == [("accuracy", "精确率")]


def translated_on_import(source):
    """Jinja runs an imported template once, so its variables keep the first reader's language."""
    outside = [each for each in Environment().parse(source).body if type(each) is not nodes.Macro]
    names = {name.name for each in outside for name in each.find_all(nodes.Name)}
    return names & {"_", "ngettext", "pgettext"}


@pytest.mark.slow
def test_no_imported_template_translates_outside_a_macro():
    assert translated_on_import('{% set WORDS = {"a": _("A")} %}') == {"_"}
    folder = ROOT / "templates"
    sources = {str(p.relative_to(folder)): p.read_text("utf-8") for p in folder.rglob("*.html")}
    imported = set(re.findall(r'{%-? (?:import|from) "(.+?)"', "".join(sources.values())))
    imported |= {name for name in sources if name.startswith(("report/views", "report/sections"))}
    assert [name for name in imported if translated_on_import(sources[name])] == []


@pytest.mark.parametrize("language", SOURCES)
def test_a_runs_first_step_is_not_named_like_the_settings_tab(language):
    with SOURCES[language].open("rb") as file:
        catalogue = read_po(file)
    assert catalogue["Set-up"].string != catalogue.get("Settings", "link_settings").string
