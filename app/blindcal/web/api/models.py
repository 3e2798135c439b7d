from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from blindcal.db.base import Base


class Setup(Base):
    """The settings and files that a script has given a study so far."""

    __tablename__ = "setups"

    study_id: Mapped[int] = mapped_column(
        ForeignKey("studies.id", ondelete="CASCADE"), primary_key=True
    )
    settings: Mapped[dict[str, Any]]
