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
    "--study", "studies", multiple=True, help="Repeatable. Default: every existing study."
)
def add(name: str, role: str, studies: tuple[str, ...]) -> None:
    """Invite NAME, and print their single-use link as the last line."""
    from sqlalchemy import select

    from blindcal.accounts.invitations import invite, link
    from blindcal.accounts.models import Role
    from blindcal.environment import Environment
    from blindcal.runs.services import Services
    from blindcal.studies.models import Study

    services = Services.open(Environment.read())
    with services.database.write() as session:
        known = dict(session.execute(select(Study.name, Study.id)).all())
        if unknown := [study for study in studies if study not in known]:
            there = ", ".join(known) or "none yet"
            raise InputError(verbatim(f"There is no study named “{unknown[0]}”. Studies: {there}."))
        token = invite(session, name, Role(role), [known[study] for study in studies or known])
    click.echo(f"Send {name} this link. It works once:")
    click.echo(link(services.environment.base_url, token))


@user.command()
@click.argument("name")
def token(name: str) -> None:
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
        issued = issue_token(session, person)
    click.echo(issued)
