"""The words in which servers refuse images. None has a code for it."""

from blindcal.messages import message

NO_IMAGES = message(
    "fault_no_images",
    "This judge cannot take images, and the items have some. Start a new run with a vision model. "
    "If this model is one, turn on image input on its server, and resume.",
)
TOO_MANY_IMAGES = message(
    "fault_too_many_images",
    "An item has more images than this model takes in one call. Raise the server's limit and "
    "resume, or start a new run with another model.",
)
BAD_IMAGE = message("fault_image_rejected", "The server rejected an item's image.")

SAYS_NO_IMAGES = "|".join(
    [
        r"image_url is only supported",  # OpenAI
        r"(not|n't) (support|accept)s? (an? )?(images?|vision|multi-?modal)\b(?!/)",  # Anthropic
        r"image input modality is not enabled",  # Gemini
        r"missing data required for image input",  # Ollama
        r"not an? (multi-?modal|vision) model|at most 0 image",  # vLLM
        r"(image inputs?|images|vision|multi-?modal) (is |are )?not supported",  # llama.cpp
        r"no endpoints found that support image",  # OpenRouter
        r"unknown variant\W+image_url",  # DeepSeek
        r"content\W+must be a string",
    ]
)
SAYS_TOO_MANY = (
    r"at most \d+ image|only supports (one|a single) image|supports up to \d+ images"
    r"|too many images"
)
SAYS_BAD_IMAGE = (
    r"(not|unable to|failed to) (process|load|decode) (the |input )?image|image_parse_error"
    r"|(invalid|unsupported).image|image.{0,40}(too large|too small|exceed)"
)
