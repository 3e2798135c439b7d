"""Who may open which route. A route without a rule is refused to everyone."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import abort, current_app, request
from flask.typing import ResponseReturnValue
from flask_login import current_user

from blindcal.accounts.models import Role, User

View = TypeVar("View", bound=Callable[..., Any])

PUBLIC = "public"


def public(view: View) -> View:
    view.access = PUBLIC  # type: ignore[attr-defined]
    return view


def allow(*roles: Role) -> Callable[[View], View]:
    def declare(view: View) -> View:
        view.access = frozenset(roles)  # type: ignore[attr-defined]
        return view

    return declare


def signed_in_user() -> User:
    user: User = current_user._get_current_object()
    return user


def enforce_access() -> ResponseReturnValue | None:
    if request.endpoint in (None, "static"):
        return None
    rule: Any = getattr(current_app.view_functions[str(request.endpoint)], "access", frozenset())
    if rule is PUBLIC:
        return None
    user = signed_in_user()
    if not user.is_authenticated:
        sign_in: ResponseReturnValue = current_app.login_manager.unauthorized()  # type: ignore[attr-defined]
        return sign_in
    if user.role not in rule:
        abort(403)
    return None
