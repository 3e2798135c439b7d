"""Hands the judge, the writer and the objective to gepa, which decides what to try next."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, cast

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from blindcal.analysis.items import reason_in
from blindcal.digest import digest
from blindcal.messages import Message, message
from blindcal.schemes.votes import Verdict
from blindcal.tuning.prompt_text import PROMPT, texts_of
from blindcal.tuning.search import candidates, writer
from blindcal.tuning.search.calls import SearchCalls
from blindcal.tuning.search.material import Material
from blindcal.tuning.search.objective import ItemScorer, Merit, merit_of
from blindcal.tuning.search.plan import MINIBATCH, MOST_ROUNDS

PATIENCE = 10
"""Rounds in a row without a better prompt."""

NO_ROOM = message(
    "search_no_room", "The judge now makes no mistake on the items that choose the prompt."
)
NO_PROGRESS = message("search_no_progress", "The last {count} rounds found no better prompt.")
NO_FURTHER_PROGRESS = message(
    "search_no_further_progress",
    "The search found a better prompt. It ended when {count} more rounds did not improve on it.",
)
NO_TEXT = message(
    "search_no_usable_text",
    "The writer's replies were cut off, empty or the same as the prompt. Raise its "
    "{setting.max_tokens}, or choose another model.",
)
NO_MORE_ROUNDS = message("search_no_more_rounds", "A search has at most {count} rounds.")
NO_MISTAKES = message(
    "search_no_mistakes", "The judge makes no mistake on the items that the writer may see."
)

Texts = dict[str, str]


class Judged(NamedTuple):
    key: str
    answers: dict[str, tuple[Verdict, list[str]]]
    """By question: the verdict, and the reply behind each vote."""


class _Escape(BaseException):
    """gepa swallows an Exception from a writer and goes on, so this carries one past it."""


class PromptAdapter:
    """gepa's adapter, and also its sampler, stopper and logger. It must be deterministic: a search
    resumes by running again from the start, on stored replies."""

    def __init__(
        self,
        material: Material,
        calls: SearchCalls,
        on_candidate: Callable[[int], object],
        on_best: Callable[[Texts | None, Merit, Merit], object],
    ) -> None:
        """`on_best` gets the texts, their merit and the first prompt's. That one has no texts."""
        self._material, self._calls = material, calls
        self._on_candidate, self._on_best = on_candidate, on_best
        self._original = texts_of(material.judge)
        self._scorers = [ItemScorer(each, material.facts) for each in material.questions]
        self._random = random.Random(material.run.settings.judge_calibration.design.seed)
        self._asked = Counter[str]()
        self._scores: dict[str, dict[str, float]] = {}
        """By the digest of a candidate's texts, then item key."""
        self._best_id = self._first_id = digest(self._original)
        self._round = self._best_round = 0
        self._proposed: set[str] = set()
        """The digests of the new prompts. A writer may give the same one again and again."""
        self._first = self._best = self._merit(self._judged(self._original, material.for_choosing))
        self._judged(self._original, material.for_writing)

    def search(self) -> Message:
        """Returns why it ended, unless the calls raise an error first."""
        self._on_best(None, self._first, self._first)
        seed = {name: self._original[name] for name in candidates.worth_rewriting(self._original)}
        try:
            optimize(
                seed_candidate=seed,
                trainset=self._material.for_writing,
                valset=self._material.for_choosing,
                adapter=cast(Any, self),
                batch_sampler=cast(Any, self),
                stop_callbacks=lambda gepa_state: self._why_stop() is not None,
                logger=self,
                track_best_outputs=False,
                seed=self._random.getrandbits(31),
            )
        except _Escape as escape:
            raise escape.args[0] from None
        return cast(Message, self._why_stop())

    def log(self, message: str) -> None:
        """gepa's log quotes prompts and scores, which nobody may see unrecorded."""

    def next_minibatch_ids(self, loader: object, state: object) -> list[int]:
        """Half mistakes, to learn from, and half correct items, which must stay so.

        Drawn at random, a batch would seldom hold a mistake, or an item of a rare label.
        """
        self._round += 1
        keys, mistakes = self._material.for_writing, self._mistakes()
        order = sorted(
            range(len(keys)), key=lambda at: self._random.expovariate(self._weight(keys[at]))
        )
        wrong = [at for at in order if keys[at] in mistakes]
        correct = [at for at in order if keys[at] not in mistakes]
        half = MINIBATCH // 2
        return [*wrong[:half], *correct, *wrong[half:]][:MINIBATCH]

    def evaluate(
        self, batch: list[str], candidate: Texts, capture_traces: bool = False
    ) -> EvaluationBatch[Judged, None]:
        texts = self._original | candidate
        judged = self._judged(texts, batch)
        if batch == self._material.for_choosing:
            merit = self._merit(judged)
            if merit.beats(self._best, self._first):
                self._best, self._best_id, self._best_round = merit, digest(texts), self._round
                self._on_best(texts, merit, self._first)
        scores = [self._score(each) for each in judged]
        return EvaluationBatch([None] * len(batch), scores, judged if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: Texts, batch: EvaluationBatch[Judged, None], names: list[str]
    ) -> dict[str, list[dict[str, Judged]]]:
        return {name: [{"item": each} for each in batch.trajectories or []] for name in names}

    def propose_new_texts(
        self,
        candidate: Texts,
        dataset: Mapping[str, Sequence[Mapping[str, Judged]]],
        names: list[str],
    ) -> Texts:
        try:
            written = {
                name: self._rewrite(candidate, name, [each["item"] for each in dataset[name]])
                for name in names
            }
            new = {name: text for name, text in written.items() if text}
            if new:
                self._proposed.add(digest(self._original | candidate | new))
                self._on_candidate(len(self._proposed))
        except Exception as error:
            raise _Escape(error) from error
        return new

    def _rewrite(self, candidate: Texts, name: str, judged: list[Judged]) -> str | None:
        material, original = self._material, self._original[name]
        if not {each.key for each in judged} <= set(material.for_writing):
            raise AssertionError("The writer may see only the items for writing.")
        settings, own = material.run.settings, material.judge.settings
        fields = (column for item in material.sample.values() for column in item.fields)
        columns = {*settings.item_properties.shown_keys, *own.reference_keys, *fields}
        has_own_format = bool(own.pattern or own.template)
        prompt = writer.request_for(
            settings.schemes,
            self._original | candidate,
            name,
            [self._example(each) for each in judged],
            placeholders=[f"{{{each}}}" for each in candidates.placeholders_in(original, columns)],
            has_own_format=has_own_format,
            aims=list(self._aims()),
        )
        reply = self._calls.write(prompt, self._asked[prompt])
        self._asked[prompt] += 1
        labels = (label for scheme in settings.schemes for label in scheme.label_names)
        words = [*own.label_map, *labels] if has_own_format else []
        text = candidates.repaired(writer.text_in(reply or ""), original, columns, words)
        # YAML's `prompt: |` ends a text with one newline, and a pasted prompt must be the same.
        return f"{text}\n" if text and name == PROMPT else text

    def _aims(self) -> Iterator[str]:
        required = self._material.run.settings.judge_calibration.requirements
        yield "Rare labels matter as much as common ones."
        for label in required.min_recall or ():
            yield f"It matters most not to miss items that people label {label}."
        if required.max_let_through is not None:
            yield "It matters most not to pass items that people fail."
        if required.max_flip_rate is not None:
            yield "The verdict must not depend on which answer is shown first."

    def _example(self, judged: Judged) -> str:
        material, key = self._material, judged.key
        item, answers = material.sample[key], []
        for scorer in self._scorers_of(key):
            scheme = scorer.question.scheme
            verdict, replies = judged.answers[scheme.name]
            shown = scorer.labelled(key, verdict)
            # In the other order, a reason would call each answer of a pair by the other's name.
            votes = [e for e in zip(shown.votes, replies, strict=False) if e[0].order != "ba"]
            votes.sort(key=lambda each: each[0].label != shown.label)
            said = [] if shown.label is None else [scheme.describe(shown.label, item.content)]
            said += [] if shown.score is None else [f"(score {shown.score:g})"]
            said += ["(it changed when the answers were swapped)"] * shown.is_inconsistent
            answers.append(
                writer.WriterAnswer(
                    scheme.name,
                    scheme.describe(scorer.question.gold[key], item.content),
                    " ".join(said) or "(no answer that could be read)",
                    scorer.credit(key, verdict) == 1,
                    list(filter(None, dict.fromkeys(reason_in(text) for _, text in votes))),
                    material.notes.get((scheme.name, key), []),
                )
            )
        formats = material.run.settings.item_properties.part_formats
        return writer.example(
            item.content, material.judge.references(item.fields), formats, answers
        )

    def _judged(self, texts: Texts, keys: Sequence[str]) -> list[Judged]:
        found, schemes = self._calls.judge(texts, keys), self._material.run.settings.schemes
        judged = [Judged(key, {s.name: found[s.name, key] for s in schemes}) for key in keys]
        scores = self._scores.setdefault(digest(texts), {})
        scores |= {each.key: self._score(each) for each in judged}
        return judged

    def _scorers_of(self, key: str) -> list[ItemScorer]:
        return [each for each in self._scorers if key in each.weights]

    def _weight(self, key: str) -> float:
        return fmean(each.weights[key] for each in self._scorers_of(key))

    def _score(self, judged: Judged) -> float:
        """1 less the item's weighted error, since gepa takes 1 to mean nothing to learn."""
        key = judged.key
        return 1 - fmean(
            each.weights[key] * (1 - each.credit(key, judged.answers[each.question.scheme.name][0]))
            for each in self._scorers_of(key)
        )

    def _merit(self, judged: list[Judged]) -> Merit:
        verdicts = {
            scheme.name: {each.key: each.answers[scheme.name][0] for each in judged}
            for scheme in self._material.run.settings.schemes
        }
        return merit_of(self._material.choosing_questions, self._material.facts, verdicts)

    def _mistakes(self) -> set[str]:
        """The best prompt's where it has been tried, and otherwise the first prompt's."""
        known = self._scores[self._first_id] | self._scores[self._best_id]
        return {key for key in self._material.for_writing if known[key] < 1}

    def _why_stop(self) -> Message | None:
        if self._best.is_perfect:
            return NO_ROOM
        if self._best_id == self._first_id and not self._mistakes():
            return NO_MISTAKES
        if self._round - self._best_round >= PATIENCE:
            if self._best_id != self._first_id:
                return NO_FURTHER_PROGRESS(count=PATIENCE)
            return NO_PROGRESS(count=PATIENCE) if self._proposed else NO_TEXT
        return NO_MORE_ROUNDS(count=MOST_ROUNDS) if self._round >= MOST_ROUNDS else None
