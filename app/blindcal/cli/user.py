import click

from blindcal.errors import InputError
from blindcal.messages import verbatim


@click.group()
def user() -> None:
    """Manage the people who can sign in."""


@user.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["admin", "annotator", "researcher"]))
@click.option(
    "--study",
    "studies",
    multiple=True,
    help="A study they can open, by name or as id:3. Repeatable. Default for a new person: all.",
)
def add(name: str, role: str, studies: tuple[str, ...]) -> None:
    """Invite NAME. The last line printed is their single-use link."""

    from blindcal.accounts.invitations import invite, link, user_in_role
    from blindcal.accounts.membership import may_enter
    from blindcal.accounts.models import Role
    from blindcal.accounts.people import find_user
    from blindcal.environment import Environment
    from blindcal.runs.services import Services
    from blindcal.studies.lookup import find_study, titles

    services = Services.open(Environment.read())
    with services.database.write() as session:
        known, chosen = titles(session), [find_study(session, study).id for study in studies]
        # A new link for someone who forgot their password must not open other studies to them.
        by_default = [] if find_user(session, name) else list(known)
        person = user_in_role(session, name, Role(role))
        token = invite(session, name, role, chosen or by_default)
        entered = [title for study, title in known.items() if may_enter(session, person, study)]
    click.echo(f"{name} can enter: {', '.join(entered) or 'no study yet'}.")
    click.echo(f"Send {name} this link. It works once:")
    click.echo(link(services.environment.base_url, token))


@user.command()
@click.argument("name")
@click.option("--name", "token_name", default="", help="What the token is for, such as CI.")
def token(name: str, token_name: str) -> None:
    """Print a new API token for NAME. Revoke it on the People page."""
    from blindcal.accounts.people import find_user
    from blindcal.accounts.tokens import issue_token
    from blindcal.environment import Environment
    from blindcal.runs.services import Services

    with Services.open(Environment.read()).database.write() as session:
        person = find_user(session, name)
        if person is None:
            raise InputError(
                verbatim(f"Nobody is named {name}. Add them with `blindcal user add`.")
            )
        issued = issue_token(session, person, token_name)
    click.echo(issued)
