from enum import StrEnum
from typing import NewType
from uuid import uuid4

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base, CreatedAt, Id
from blindcal.db.ids import lasting_id
from blindcal.digest import new_canary
from blindcal.schemes import parse_scheme
from blindcal.schemes.base import Scheme

Origin = NewType("Origin", str)
"""What made a study. The same origin leads to the same study again, and a name alone never does."""


def config_origin(name: str) -> Origin:
    """A config is known by its study's name, so it can be edited, moved and checked out anew."""
    return Origin(f"config:{name}")


def draft_origin(draft_id: int) -> Origin:
    """Pressing Start twice makes one study."""
    return Origin(f"draft:{draft_id}")


def new_origin() -> Origin:
    return Origin(str(uuid4()))


class Visibility(StrEnum):
    VISIBLE = "visible"
    HIDDEN = "hidden"


class StudyRow(Base):
    """Any study, even one that is hidden while it is imported or deleted."""

    __tablename__ = "studies"
    __mapper_args__ = {"polymorphic_on": "visibility", "polymorphic_identity": Visibility.HIDDEN}  # noqa: RUF012
    # The constraint was made for the name, and SQLite cannot rename it.
    __table_args__ = (UniqueConstraint("origin", name="uq_studies_name"),)

    id: Mapped[int] = lasting_id("studies")
    origin: Mapped[str] = mapped_column(default=new_origin)
    name: Mapped[str]
    """A label, which other studies may have too."""
    description: Mapped[str] = mapped_column(default="")
    canary: Mapped[str] = mapped_column(default=new_canary)
    """Goes into every export, so that a leak can be searched for."""
    created_at: Mapped[CreatedAt]
    visibility: Mapped[str] = mapped_column(default=Visibility.VISIBLE)


class Study(StudyRow):
    """A whole study. No query for this class can find a hidden one."""

    __mapper_args__ = {"polymorphic_identity": Visibility.VISIBLE}  # noqa: RUF012


class DeletedConfig(Base):
    """The study of a config was deleted, so serving the config again must not bring it back."""

    __tablename__ = "deleted_configs"

    origin_hash: Mapped[str] = mapped_column(primary_key=True)
    """Hashed, because the origin holds the study's name."""


class UnfinishedKind(StrEnum):
    NEW_STUDY = "new study"
    DATASET = "dataset"
    LABELS = "labels"
    JOB = "job"
    DELETED_STUDY = "deleted study"


class Unfinished(Base):
    """A row whose import or deletion has begun. Unless an import completes it, it is removed."""

    __tablename__ = "unfinished"

    id: Mapped[Id]
    part: Mapped[str]
    row_id: Mapped[int]


class Item(Base):
    """What is shown of an item. Edited content is a new row, so old labels cannot drift onto it."""

    __tablename__ = "items"
    __table_args__ = (UniqueConstraint("study_id", "identity"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    identity: Mapped[str]
    content: Mapped[dict[str, object]] = mapped_column(JSON)


class SchemeVersion(Base):
    """One wording of a question."""

    __tablename__ = "schemes"
    __table_args__ = (UniqueConstraint("study_id", "wording"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    wording: Mapped[str]
    definition: Mapped[dict[str, object]] = mapped_column(JSON)

    @property
    def scheme(self) -> Scheme:
        return parse_scheme(self.definition)


class Dataset(Base):
    """The items that a run covers, as they were when it began."""

    __tablename__ = "datasets"
    __table_args__ = (UniqueConstraint("study_id", "data_hash"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))
    data_hash: Mapped[str]
    size: Mapped[int]


class DatasetItem(Base):
    """All that is not shown of an item. Its id is here too, since ids often name the answer."""

    __tablename__ = "dataset_items"

    dataset_id: Mapped[int] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True
    )
    item_id: Mapped[int] = mapped_column(
        ForeignKey("items.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    position: Mapped[int]
    key: Mapped[str] = mapped_column(index=True)
    fields: Mapped[dict[str, str]] = mapped_column(JSON)


class StoredImage(Base):
    """It has no name, since file names often give the answer away."""

    __tablename__ = "images"

    hash: Mapped[str] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(
        ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    dataset_id: Mapped[int] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )
    """The first that had it. If that import does not finish, the image goes with it."""
    media_type: Mapped[str]
    data: Mapped[bytes] = mapped_column(deferred=True)
