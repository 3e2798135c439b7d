"""The web app, people signed in to it, and the same app on a real port."""

import socket
import threading
from types import SimpleNamespace

import flask
import pytest
from flask.testing import FlaskClient
from flask_wtf.csrf import generate_csrf
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import select
from werkzeug.datastructures import Headers
from werkzeug.security import generate_password_hash
from werkzeug.serving import make_server

from blindcal.accounts.models import Membership, Role, User
from blindcal.db.base import get_or_create, insert_new
from blindcal.studies.models import Study

PASSWORD = "correct horse battery staple"
CHEAP_HASH = generate_password_hash(PASSWORD, method="pbkdf2:sha256:1")


class Client(FlaskClient):
    """Sends a valid CSRF token, as a page would. Pass `csrf=False` to leave it out."""

    user = None

    def open(self, *args, csrf=True, **kwargs):
        if csrf and kwargs.get("method", "GET") not in ("GET", "HEAD", "OPTIONS"):
            kwargs["headers"] = headers = Headers(kwargs.get("headers"))
            headers.setdefault("X-CSRFToken", self.csrf_token())
        return super().open(*args, **kwargs)

    def csrf_token(self):
        app = self.application
        with self.session_transaction() as stored, app.app_context(), app.test_request_context():
            flask.session.update(stored)
            token = generate_csrf()
            stored.update(flask.session)
        return token


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    return FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def app(services, compiled_templates):
    from blindcal.web.factory import create_app

    app = create_app(services)
    app.testing = True
    app.jinja_env.bytecode_cache = compiled_templates
    app.test_client_class = Client
    return app


@pytest.fixture
def client(app):
    """A visitor who has not signed in."""
    return app.test_client()


@pytest.fixture
def add_user(database):
    """`add_user(role, name=None)`: a member of every study so far, named after the role."""

    def add(role, name=None):
        role = Role(role).value
        with database.write() as session:
            key = {"name": name or role}
            user, _ = get_or_create(session, User, key, role=role, password_hash=CHEAP_HASH)
            studies = session.scalars(select(Study.id)).all()
            memberships = [{"user_id": user.id, "study_id": study} for study in studies]
            insert_new(session, Membership, memberships)
        assert user.role == role, f"{user.name} already exists as {user.role}"
        return user

    return add


@pytest.fixture
def sign_in(app, add_user):
    """`sign_in(role, name=None)`: a client signed in through the form, with its `.user`."""

    def signed_in(role, name=None):
        client = app.test_client()
        client.user = add_user(role, name)
        response = client.post("/login", data={"name": client.user.name, "password": PASSWORD})
        assert response.status_code in (302, 303), response.text
        return client

    return signed_in


@pytest.fixture
def listener():
    """The live server's socket, bound early because links are built from its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def live_server(app, listener):
    """The app at `.url`, without a worker: ask for `worker` too if judges must run."""
    host, port = listener.getsockname()
    server = make_server(host, port, app, threaded=True, fd=listener.fileno())
    thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
    thread.start()
    yield SimpleNamespace(url=f"http://{host}:{port}")
    server.shutdown()
    thread.join()
