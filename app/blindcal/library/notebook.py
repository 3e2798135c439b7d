"""Shows report.html inside a notebook."""

from markupsafe import Markup

# A frame keeps each side's styles and ids from the other, and the sandbox keeps the report's
# script away from the kernel. The text inside is for viewers that remove frames.
FRAME = Markup(
    '<pre style="margin: 0">'
    '<iframe title="{title}" sandbox="allow-scripts" srcdoc="{page}" style="display: block; '
    "box-sizing: border-box; width: 100%; height: 720px; resize: vertical; "
    'border: 1px solid #8886; border-radius: 8px">{text}</iframe></pre>'
)
# Without it, a link to one of the report's views would load the notebook's own address.
BASE = '<base href="about:srcdoc">'


def framed(page: str, title: str, text: str) -> str:
    page = page.replace("<head>", f"<head>{BASE}", 1)
    return str(FRAME.format(title=title, page=page, text=text))
