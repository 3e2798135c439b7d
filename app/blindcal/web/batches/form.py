"""What an admin has typed and uploaded for a new batch. It travels in a signed token."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePath
from typing import Self

from werkzeug.datastructures import FileStorage

from blindcal.db.base import now
from blindcal.errors import InputError
from blindcal.files.store import FileStore
from blindcal.messages import Message, message
from blindcal.runs.batches.inputs import NewBatch
from blindcal.web.signing import signed, value_of
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.image_uploads import IMAGES, is_zip
from blindcal.web.wizard.uploads import ITEMS, LABELS, RECORDED

FILES = {"items": ITEMS, "images": IMAGES, "recorded": RECORDED, "labels": LABELS}
LARGEST_BUDGET = 1_000_000

NO_ITEMS = message("batch_form_no_items", "Choose a file of items.")
GONE = message("batch_form_file_gone", "{name} is no longer kept. Upload it again.")
BAD_BUDGET = message("batch_form_budget", "Give a whole number from 0 to {most:,}.")


@dataclass
class BatchForm:
    study_id: int
    name: str
    label_budget: str
    kept: dict[str, str] = field(default_factory=dict)
    """By field, the file's path in the store."""
    problems: dict[str, Message] = field(default_factory=dict)
    """By field. A problem of the batch as a whole has the empty name."""

    @classmethod
    def from_token(cls, study_id: int, token: str, store: FileStore) -> Self:
        form = cls(study_id, *value_of(token, f"batch {study_id}"))
        for name, path in list(form.kept.items()):
            if not (store.folder / path).exists():
                form.problems[name] = GONE(name=PurePath(form.kept.pop(name)).name)
        return form

    @property
    def token(self) -> str:
        return signed([self.name, self.label_budget, self.kept], f"batch {self.study_id}")

    def names_of(self, name: str) -> list[str]:
        return [PurePath(self.kept[name]).name] if name in self.kept else []

    def take(self, uploads: Mapping[str, FileStorage], store: FileStore) -> None:
        """A readable file replaces the earlier one. A zip may hold both items and images."""
        for name, files in FILES.items():
            if not (upload := uploads.get(name)):
                continue
            document: Document = {}
            self.problems.pop(name, None)
            try:
                is_both = files is ITEMS and is_zip(upload)
                (IMAGES if is_both else files).add(document, upload, store)
            except InputError as error:
                self.problems[name] = error.message
            for each, kind in FILES.items():
                is_wanted = each == name or name == "items" or each not in self.kept
                if is_wanted and (paths := kind.paths(document)):
                    self.kept[each] = paths[0]

    def as_batch(self) -> NewBatch | None:
        """None if there are problems."""
        typed = self.label_budget.strip()
        is_number = typed.isdecimal() and len(typed) <= len(str(LARGEST_BUDGET))
        if not (is_number and int(typed) <= LARGEST_BUDGET):
            self.problems["label_budget"] = BAD_BUDGET(most=LARGEST_BUDGET)
        if "items" not in self.kept:
            self.problems.setdefault("items", NO_ITEMS)
        try:
            NewBatch(self.name, "")
        except InputError as error:
            self.problems["name"] = error.message
        return None if self.problems else NewBatch(self.name, **self.kept, label_budget=int(typed))


def suggested_name(taken: Collection[str]) -> str:
    """This week's, such as 2026-W12."""
    week = now().strftime("%G-W%V")
    return next(name for n in count(1) if (name := f"{week}-{n}" if n > 1 else week) not in taken)
