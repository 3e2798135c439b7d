"""What to say before a run about the images that a model will get changed, or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast
from urllib.parse import urlsplit

from blindcal.items.images import REFERENCE
from blindcal.judges.calls import JudgeRequest
from blindcal.judges.chat import ChatMessage
from blindcal.judges.images.placing import problem_in
from blindcal.judges.images.sizes import JPEG, MAX_SIDE, PNG
from blindcal.messages import Message, message, plural

HOSTS_WITH_TEXT_MODELS = ("api.deepseek.com",)

SCALED = plural(
    "images_scaled",
    "{judge} gets {count:,} image scaled down to {side:,} pixels a side. People see it in full.",
    "{judge} gets {count:,} images scaled down to {side:,} pixels a side. People see them in full.",
)
CONVERTED = plural(
    "images_converted",
    "{judge} gets {count:,} GIF or WebP image converted. Of an animation, it gets the first frame.",
    "{judge} gets {count:,} GIF or WebP images converted. Of an animation, it gets the first "
    "frame.",
)
SELDOM_IMAGES = message(
    "images_seldom_taken",
    "Many models from the provider of {judge} take no images. If this one takes none, the judge is "
    "paused at its first call with an image. Test the judge before you start.",
)
SMALL_CONTEXT = message(
    "images_exceed_context",
    "With its images, item {key} takes roughly {tokens:,.0f} tokens, and the context of {judge} "
    "holds {room:,}. Raise {setting.num_ctx}.",
)
CANNOT_SEND = message("images_cannot_be_sent", "{judge} cannot be sent item {key}. {problem}")
IMAGE_IN_EXAMPLE = message(
    "example_has_image",
    "An example of {judge} refers to an image, but examples are sent as text only. "
    "Describe the image in words, or remove the example.",
)


def image_warnings(
    judge: str, requests: Mapping[str, JudgeRequest], address: str, context: int | None
) -> Iterator[Message]:
    """`requests` are by the key of their item. `context` is in tokens, where it is known."""
    for key, request in requests.items():
        messages = cast(list[ChatMessage], request.written or [])
        if problem := problem_in(messages, request.images):
            yield CANNOT_SEND(judge=judge, key=key, problem=problem)
            break
    images = {image for request in requests.values() for image in request.images}
    if not images:
        return
    if urlsplit(address).hostname in HOSTS_WITH_TEXT_MODELS:
        yield SELDOM_IMAGES(judge=judge)
    if large := sum(max(image.width, image.height) > MAX_SIDE for image in images):
        yield SCALED(judge=judge, count=large, side=MAX_SIDE)
    if unusual := sum(image.media_type not in (PNG, JPEG) for image in images):
        yield CONVERTED(judge=judge, count=unusual)
    longest = max(requests, key=lambda key: requests[key].tokens)
    if context and (tokens := requests[longest].tokens) > context:
        yield SMALL_CONTEXT(key=longest, tokens=tokens, judge=judge, room=context)


def example_warnings(judge: str, examples: Sequence[str]) -> Iterator[Message]:
    if any(map(REFERENCE.search, examples)):
        yield IMAGE_IN_EXAMPLE(judge=judge)
