"""The routes that send a doubted human label to adjudication."""

from pydantic import BaseModel, ConfigDict, Field

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.tuning import doubts
from blindcal.web.api.operations import Routes
from blindcal.web.api.views import PREFIX, RUN
from blindcal.web.context import load_run

routes = Routes("doubts_api", PREFIX)
blueprint, operation = routes.blueprint, routes.operation


class DoubtedLabel(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scheme: str = Field(description="The question's name.")
    item_id: str


class DoubtView(BaseModel):
    state: doubts.State | None = Field(description="Null if the label is not doubted.")
    adjudicators: list[str] = Field(description="Who is still blind on a label that is waiting.")


@operation(f"POST {RUN}/doubts", Role.ADMIN)
def send_doubted_label(run_id: int, body: DoubtedLabel) -> DoubtView:
    """Send a human label to adjudication. You then count as having seen the item's verdict."""
    run = load_run(run_id)
    with current_database().write() as session:
        doubts.send(session, run, body.scheme, body.item_id, signed_in_user().name)
        return _view(doubts.doubts_of(session, run), body)


@operation(f"POST {RUN}/doubts/withdraw", Role.ADMIN)
def withdraw_doubted_label(run_id: int, body: DoubtedLabel) -> DoubtView:
    """Take back a label that was sent to adjudication, unless it has been decided."""
    run = load_run(run_id)
    with current_database().write() as session:
        doubts.withdraw(session, run, body.scheme, body.item_id)
        return _view(doubts.doubts_of(session, run), body)


def _view(found: doubts.Doubts, label: DoubtedLabel) -> DoubtView:
    state = found.states.get((label.scheme, label.item_id))
    return DoubtView(state=state, adjudicators=found.adjudicators)
