"""What a view needs from the app that serves it."""

from flask import current_app

from app.runs.services import Services


def services() -> Services:
    found: Services = current_app.extensions["blindcal"]
    return found
