"""What every step does with its form."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.problems import Location
from blindcal.errors import InputError
from blindcal.messages import Message, message
from blindcal.runs.services import Services
from blindcal.web.wizard.controls import Control
from blindcal.web.wizard.document import Document, get, name_of, problems_in, put, within
from blindcal.web.wizard.uploads import FileList


class Card(NamedTuple):
    """The controls of one card: those in view, and those folded away."""

    main: list[Control]
    folded: list[Control]


@dataclass
class Step:
    slug: ClassVar[str]
    title: ClassVar[str]
    files: ClassVar[tuple[FileList, ...]] = ()
    rules: ClassVar[tuple[Location, ...]] = ()
    """Where the settings model reports this step's rules that span several controls."""

    document: Document
    services: Services
    set_aside: Document = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    """Why something that was sent could not be kept."""

    def sections(self) -> list[Card]:
        return []

    def controls(self) -> list[Control]:
        shown = [control for main, folded in self.sections() for control in main + folded]
        return shown + self.mapping()

    def mapping(self) -> list[Control]:
        """The controls for the columns of this step's files."""
        return []

    def read(self, form: MultiDict[str, str], uploads: MultiDict[str, FileStorage]) -> None:
        for control in self.controls():
            if control.name in form:
                control.read(self.document, form.getlist(control.name))
        for files in self.files:
            for upload in filter(None, uploads.getlist(files.name)):
                try:
                    files.add(self.document, upload, self.services.files)
                except InputError as error:
                    self.refusals.append(error.message)
                else:
                    self.uploaded(files)

    def uploaded(self, files: FileList) -> None:
        """Called after each new file."""

    def act(self, verb: str, subject: str) -> None:
        """Do what the pressed button says."""
        if verb == "remove-file":
            for files in self.files:
                files.remove(self.document, subject)

    def problems(self) -> dict[str, Message]:
        """What is wrong on this page, by the name of the control or of the rule."""
        places = [control.at for control in self.controls()] + [files.at for files in self.files]
        found = {}
        for at, problem in problems_in(self.document).items():
            if place := next((place for place in places if within(at, place)), None):
                found[name_of(place)] = problem
            elif at in self.rules or (at[:-1] in self.rules and isinstance(at[-1], int)):
                found[name_of(("rule", *at))] = problem
        return found

    def general(self, problems: dict[str, Message]) -> list[Message]:
        """The problems that have no control to stand beside."""
        return [problem for name, problem in problems.items() if name.startswith("rule")]


class ListStep(Step):
    """A step with a card for each row of a list, such as the questions or the judges."""

    rows_at: ClassVar[Location]
    new_row: ClassVar[Document]

    @property
    def rows(self) -> list[Document]:
        return list(get(self.document, self.rows_at, []))

    def row_number(self, sent: str) -> int:
        if sent not in map(str, range(len(self.rows))):
            raise InputError(
                message("card_gone", "That card is no longer there. Go back and reload the page.")
            )
        return int(sent)

    def act(self, verb: str, subject: str) -> None:
        if verb == "add":
            put(self.document, self.rows_at, [*self.rows, dict(self.new_row)])
        elif verb == "remove":
            del get(self.document, self.rows_at)[self.row_number(subject)]
        else:
            super().act(verb, subject)
