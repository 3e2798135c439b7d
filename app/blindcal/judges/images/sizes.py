"""The limits that every provider's own are within, and what an image counts for in a prompt."""

from blindcal.items.images import Image

PNG, JPEG = "image/png", "image/jpeg"
MAX_SIDE = 2000
MAX_BYTES = 3_500_000
MAX_BYTES_OF_A_CALL = 14_000_000
"""Under 20 MB in base64."""

PIXELS_PER_TOKEN = 750
FEWEST_TOKENS = 256
MOST_TOKENS = 1600


def image_tokens(image: Image) -> float:
    """A guess. Some models count by area up to a limit, and others count every image alike."""
    return min(max(image.width * image.height / PIXELS_PER_TOKEN, FEWEST_TOKENS), MOST_TOKENS)
