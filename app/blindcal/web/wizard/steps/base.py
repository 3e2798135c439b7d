"""What every step does with its form."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from werkzeug.datastructures import FileStorage, MultiDict

from blindcal.config.problems import Location
from blindcal.errors import InputError
from blindcal.files.table import Table
from blindcal.messages import Message, message
from blindcal.runs.services import Services
from blindcal.web.wizard.controls import Control
from blindcal.web.wizard.document import Document, get, put
from blindcal.web.wizard.uploads import ITEMS, FileList, Peek

NO_COLUMN: dict[str, str] = {"": message("option_no_column", "None")}
COLUMN_MISSING = message(
    "form_column_missing", "A file of items has no column named “{column}”. Choose another."
)


class Card(NamedTuple):
    """The controls of one card: those in view, and those folded away."""

    main: list[Control]
    folded: list[Control]


@dataclass
class Step:
    slug: ClassVar[str]
    title: ClassVar[str]
    files: ClassVar[tuple[FileList, ...]] = ()
    owns: ClassVar[tuple[str, ...]] = ()
    """The top-level settings whose problems it shows when they have no control."""

    document: Document
    services: Services
    set_aside: Document = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    """Why something that was sent could not be kept."""

    @property
    def peeks(self) -> list[Peek]:
        return list(ITEMS.peeks(self.document, self.services.files).values())

    @property
    def tops(self) -> list[Table]:
        return [peek.top for peek in self.peeks]

    @property
    def columns(self) -> dict[str, str]:
        """The items' columns, as the options of a control."""
        return {column: column for table in self.tops for column in table.paths}

    def sections(self) -> list[Card]:
        return []

    def controls(self) -> list[Control]:
        shown = [control for main, folded in self.sections() for control in main + folded]
        return shown + self.mapping()

    def fields(self) -> list[Control | FileList]:
        return [*self.controls(), *self.files]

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
                    self.list_for(upload, files).add(self.document, upload, self.services.files)
                except InputError as error:
                    self.refusals.append(error.message)
                else:
                    self.uploaded(files)

    def list_for(self, upload: FileStorage, dropped_on: FileList) -> FileList:
        return dropped_on

    def uploaded(self, files: FileList) -> None:
        """Called after each new file."""

    def act(self, verb: str, subject: str) -> None:
        """Do what the pressed button says."""
        if verb == "remove-file":
            for files in self.files:
                files.remove(self.document, subject)

    def problems(self) -> dict[Location, Message]:
        """What the settings model cannot know, or only says once all else is valid."""
        found = {}
        for control in self.controls() if self.tops else ():
            chosen = get(self.document, control.at) if control.names_columns else None
            for column in [chosen] if isinstance(chosen, str) else chosen or ():
                if not all(table.column(column) for table in self.tops):
                    found[control.at] = COLUMN_MISSING(column=column)
        return found

    def problems_at_once(self) -> dict[Location, Message]:
        """Those that are shown before anyone tries to go on."""
        return {}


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
