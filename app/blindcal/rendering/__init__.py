"""An item's parts as HTML, for templates/parts.html. The app and report.html both use it."""
