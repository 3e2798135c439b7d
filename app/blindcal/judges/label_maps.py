"""A judge's own words for the labels: what they mean for one question, and whether they can."""

from collections.abc import Mapping

from blindcal.config.judges import JudgeSettings
from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.schemes.labels import word_of
from blindcal.schemes.reading.numbers import number_in

NO_SUCH_LABEL = message(
    "label_map_unknown_label",
    "{setting.label_map} of {judge} maps “{word}” to “{label}”, which is not a label of any "
    "question. Write the judge's word first, and then one of these labels: {labels:commas}.",
)
MAPPED_TWICE = message(
    "label_map_word_repeated",
    "{setting.label_map} of {judge} gives “{word}” two meanings. Letter case is ignored, so "
    "list each word once.",
)


def labels_by_word(
    scheme: Scheme, label_map: Mapping[str, str], spellings: Mapping[str, str]
) -> dict[str, str]:
    """The entries that name a label of this question. The judge's own win over the study's."""
    if not (label_map or spellings):
        return {}
    labels = {word_of(name): name for name in scheme.label_names}

    def offered(entries: Mapping[str, str]) -> dict[str, str]:
        meant = {word_of(word): labels.get(word_of(label)) for word, label in entries.items()}
        return {word: label for word, label in meant.items() if label}

    spelled = offered(spellings)
    # Spellings that rename one label as another describe a file, and not what a judge was asked.
    if any(labels.get(word, label) != label for word, label in spelled.items()):
        spelled = {}
    return spelled | offered(label_map)


def scores_by_word(label_map: Mapping[str, str]) -> dict[str, str]:
    return {word_of(word): to for word, to in label_map.items() if number_in(to) is not None}


def check_label_maps(settings: Settings) -> None:
    for judge in settings.judge_calibration.models:
        check_label_map(judge, settings)


def check_label_map(judge: JudgeSettings, settings: Settings) -> None:
    labels = [name for scheme in settings.annotation_schemes for name in scheme.label_names]
    known, gives_scores = set(map(word_of, labels)), judge.name in settings.judge_calibration.scores
    meanings: dict[str, str] = {}
    for word, label in judge.label_map.items():
        if not (word_of(label) in known or (gives_scores and number_in(label) is not None)):
            offered = list(dict.fromkeys(labels))
            raise InputError(
                NO_SUCH_LABEL(judge=judge.name, word=word, label=label, labels=offered)
            )
        if meanings.setdefault(word_of(word), word_of(label)) != word_of(label):
            raise InputError(MAPPED_TWICE(judge=judge.name, word=word))
