"""An input method, typing into a page through Chromium's own protocol."""

SAFARI_KEY = """(key) => document.activeElement.dispatchEvent(
  new KeyboardEvent("keydown", { key, keyCode: 229, bubbles: true, cancelable: true }))"""


class InputMethod:
    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)

    def key(self, key, code="", number=229, **more):
        event = {"key": key, "code": code, "windowsVirtualKeyCode": number, **more}
        self.session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **event})

    def compose(self, text):
        place = {"selectionStart": len(text), "selectionEnd": len(text)}
        self.session.send("Input.imeSetComposition", {"text": text, **place})

    def end(self, key, text, **more):
        """As Chromium does: the key, and then the end. Without text, it cancels."""
        self.key(key, key, **more)
        if text:
            self.session.send("Input.insertText", {"text": text})
        else:
            self.compose("")

    def end_as_safari(self, key, text):
        """The end, and then the key. Returns whether the browser may still act on that key."""
        self.page.evaluate(
            f"""(key) => addEventListener("compositionend",
              () => (window.mayAct = ({SAFARI_KEY})(key)), {{ once: true }})""",
            key,
        )
        self.session.send("Input.insertText", {"text": text})
        return self.page.evaluate("window.mayAct")
