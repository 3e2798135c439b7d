"""Finds the item that a row is about, where the row has the item's content and not its id."""

from collections import defaultdict
from collections.abc import Mapping

from blindcal.config.item_properties import ItemProperties
from blindcal.files.table import as_text
from blindcal.items.content import Content
from blindcal.messages import message

NO_SINGLE_ITEM = message(
    "record_matches_no_item", "(no id, and {count} items have the text {text})"
)


class ItemFinder:
    def __init__(self, contents: Mapping[str, Content], properties: ItemProperties) -> None:
        self.contents, self.properties = contents, properties
        self._keys_by_text: dict[str, list[str]] = defaultdict(list)
        for key, content in contents.items():
            self._keys_by_text[_unspaced(content.text)].append(key)

    def keys_like(self, data: Mapping[str, object]) -> list[str]:
        """In file order. Spacing is compared only if that tells several items apart."""
        given = {key: as_text(data[key]) for key in self.properties.shown_keys if key in data}
        text_key = self.properties.text_key
        if text_key not in given:
            return []
        if _unspaced(given[text_key]) not in self._keys_by_text:
            given[text_key] = Content(given[text_key]).as_transcript().text
        exact, loose = [], []
        for key in self._keys_by_text.get(_unspaced(given[text_key]), []):
            shown = self.properties.cells_of(self.contents[key])
            if given.items() <= shown.items():
                exact.append(key)
            elif all(_unspaced(shown[name]) == _unspaced(cell) for name, cell in given.items()):
                loose.append(key)
        return exact or loose

    def key_of(self, data: Mapping[str, object], likely: object = None) -> str:
        """`likely` may be the item's id, or something else. It counts if the content agrees."""
        keys = self.keys_like(data)
        if (key := as_text(likely).strip()) in keys:
            return key
        if len(keys) == 1:
            return keys[0]
        # No item has this id, so each row that carries it is listed as a problem.
        text = as_text(data.get(self.properties.text_key))
        return str(NO_SINGLE_ITEM(count=len(keys), text=text[:40]))


def _unspaced(text: str) -> str:
    return " ".join(text.split())
