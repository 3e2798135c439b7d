"""The web app: its factory, and thin views for everything but labelling."""
