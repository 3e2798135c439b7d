"""Finds a server that accepts images, and answers without giving them to its model."""

import re
import threading
from collections.abc import Callable

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.chat import ChatMessage
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.files import for_a_model
from blindcal.judges.images.made_up import made_up_image, read_made_up
from blindcal.judges.images.placing import in_messages
from blindcal.judges.images.refusals import NO_IMAGES
from blindcal.messages import message

QUESTION = "What colour is this picture? Answer in one word."
RIGHT_ANSWER = re.compile("purple|violet|magenta|plum", re.IGNORECASE)
TEMPLATE_TOKENS = 128
"""The most that a server is taken to add to a prompt's text."""

DROPPED = message(
    "fault_images_dropped",
    "{advice} The server accepts images, but does not pass them on: it counted no tokens for a "
    "test picture, and the model could not name its colour. The reply was discarded.",
)


class DroppedImages:
    """For one connection, which it asks one question at most.

    A low token count alone proves nothing, as some servers do not count images.
    """

    def __init__(self, ask: Callable[[list[ChatMessage]], Completion]) -> None:
        self._ask = ask
        self._are_dropped: bool | None = None
        self._lock = threading.Lock()

    def check(self, counted: int | None, text_tokens: float) -> None:
        """Raises CallError if a reply that counted this many prompt tokens was given blind."""
        could_be_text = counted and text_tokens / 2 <= counted < 2 * text_tokens + TEMPLATE_TOKENS
        with self._lock:
            if could_be_text and self._are_dropped is None:
                self._are_dropped = self._fails_the_test(counted)
        if self._are_dropped:
            raise CallError(Remedy.PAUSE_JUDGE, DROPPED(advice=NO_IMAGES))

    def _fails_the_test(self, counted_before: int | None) -> bool:
        image = made_up_image("purple")
        asked: ChatMessage = {"role": "user", "content": f"{image.reference}{QUESTION}"}
        try:
            reply = self._ask(in_messages([asked], [image], for_a_model(read_made_up, [image])))
        except CallError as error:
            if error.remedy in (Remedy.GIVE_UP, Remedy.FAIL_ITEM):
                return False  # this question cannot be put to it
            raise
        counted = reply.input_tokens
        if not counted or counted == counted_before or counted >= TEMPLATE_TOKENS:
            return False
        has_answered = reply.finish is Finish.COMPLETE or reply.text.strip()
        return bool(has_answered) and not RIGHT_ANSWER.search(reply.text)
