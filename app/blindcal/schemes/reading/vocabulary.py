"""Which answer a value or a phrase names."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from blindcal.schemes.language_files import listed_pairs, listed_pattern, listed_words

Scale = tuple[float, float]

WRAPPING = " \"'“”‘’「」«»[]()<>【】✅❌"
CLOSING = WRAPPING + ".!。,;}|"
# Where an answer ends and its explanation begins. A decimal mark does not end one.
EXPLANATION = re.compile(
    r"[.,](?!\d)|(?<![\d -])[.,]|[!;:。]| [-–—(|]|—|\((?<=\S\()"
    r"| (?:because|since|as it|with|on a|on the)\b"
)
SECOND_THOUGHT = re.compile(
    r"(?:or|but|wait|actually|if|unless|assuming|provided|says|claims|according|hold on|maybe"
    r"|perhaps|possibly)\b|no[,.]" + listed_pattern("second_thoughts")
)
REASON = re.compile(r"(?:because|since|as|for|due|given|it)\b" + listed_pattern("because"))
MAX_TRIES = 6
FLAGS = {"true": True, "yes": True, "false": False, "no": False}
FLAGS |= dict.fromkeys(listed_words("yes"), True) | dict.fromkeys(listed_words("no"), False)
TRUE_AND_FALSE = (
    *(("true", "false"), ("yes", "no"), ("y", "n"), ("1", "0"), ("oui", "non")),
    *(("ja", "nein"), ("sí", "no"), ("はい", "いいえ"), ("да", "нет")),
    *listed_pairs("true_and_false"),
)
GOOD_AND_BAD = (
    *(("pass", "fail"), ("passed", "failed"), ("correct", "incorrect"), ("valid", "invalid")),
    *(("accept", "reject"), ("accepted", "rejected")),
    *listed_pairs("good_and_bad"),
)


@dataclass(frozen=True)
class Vocabulary:
    """What a reader needs to know of a question."""

    interpret: Callable[[Any], Any]
    """The answer that a JSON value or a whole phrase names, or None."""
    answer_key: str
    name: str
    """The question's name, which a reply may use as its cue."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """By folded name."""
    sentences: tuple[str, ...] = ()
    """Patterns of verdict sentences, each with the answer as its group."""
    is_list: bool = False
    """Commas then continue an answer, where otherwise they end it."""
    is_number: bool = False
    names_slots: bool = False
    """Its answers are names, such as "Response A", which also begin sentences and headings."""
    own_words: Collection[str] = ()
    """Those in the judge's label map."""
    scales: tuple[Scale, ...] = ()
    """The ends of each scale that a rating may be on."""

    def value(self, said: Any, *, answers_the_name: bool = False) -> Any:
        """As `interpret`, with true and false. `{"toxic": true}` is a yes, but hardly a pass."""
        if (answer := self.interpret(said)) is not None or not isinstance(said, bool | str):
            return answer
        truth = {"true": 0, "false": 1}.get(str(said).lower())
        if truth is None or self.is_number or self.is_list:
            return None
        offered = [pair for pair in TRUE_AND_FALSE if all(word in self.own_words for word in pair)]
        if not (offered or any(word in self.own_words for word in FLAGS)):
            pairs = TRUE_AND_FALSE if answers_the_name else TRUE_AND_FALSE + GOOD_AND_BAD
            offered = [pair for pair in pairs if all(word in self.labels for word in pair)]
        # Among the labels 0, 1 and 2, nothing says that true is 1.
        if len(self.labels) > 2:
            offered = [pair for pair in offered if pair != ("1", "0")]
        meant = {self.interpret(pair[truth]) for pair in offered}
        return meant.pop() if len(meant) == 1 else None

    def flagged(self, word: str, said: Any) -> Any:
        """`"pass": true` names its label, and `Pass: no` the only other one."""
        truth = FLAGS.get(str(said).lower())
        if truth is None or self.is_list or self.is_number or self.names_slots:
            return None
        word = word.removeprefix("is ")
        named = self.interpret(word) or self.interpret(re.sub(r"e[ds]$", "", word))
        if named is None or truth:
            return named
        others = [label for label in self.labels.values() if label != named]
        return others[0] if len(others) == 1 else None

    def whole(self, phrase: str) -> Any:
        """Tried as typed first, because a label may itself end in a full stop or a bracket."""
        bare = re.sub(r"^(?:[-•*]|#+) ", "", phrase).lstrip(WRAPPING).rstrip(CLOSING)
        for attempt in dict.fromkeys((phrase, phrase.rstrip(".!。"), bare)):
            if attempt and (answer := self.interpret(attempt)) is not None:
                return answer
        return None

    def opening(self, said: str) -> tuple[Any, int]:
        """The answer that a phrase opens with, and its length. None if the phrase takes it back."""
        if (whole := self.whole(said)) is not None:
            return whole, len(said)
        ends = list(EXPLANATION.finditer(said))
        for end in reversed(ends if self.is_list else ends[:MAX_TRIES]):
            answer = self.whole(said[: end.start()])
            if answer is not None and not (self.is_list and end[0] in ",;"):
                return None if self._takes_back(end, answer) else answer, end.start()
        return None, ends[0].start() if ends else len(said)

    def begins_like_an_answer(self, said: str) -> bool:
        words = said.lstrip(WRAPPING).removeprefix("not ").split()
        if not words or (words[0] in ("a", "i") and len(words) > 1 and words[1] not in "or/"):
            return False
        return words[0].lstrip("-+")[:1].isdigit() or self.whole(words[0].rstrip("?")) is not None

    def _takes_back(self, end: re.Match[str], answer: Any) -> bool:
        rest = end.string[end.end() :].lstrip(WRAPPING)
        if SECOND_THOUGHT.match(rest):
            return True
        if self.names_slots and end[0] == "," and answer != "tie" and not REASON.match(rest):
            return True  # "Response A, though longer, is worse."
        following = self.whole(EXPLANATION.split(rest, maxsplit=1)[0])
        return following is not None and following != answer
