"""JSON Lines of OpenAI chat messages. They hold conversations, and no grades."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from blindcal.errors import InputError
from blindcal.formats.results.base import GradedOutput, LeftOut, Tool
from blindcal.formats.results.peeking import first_keys
from blindcal.formats.results.showing import CHAT_KEYS, is_chat, shown
from blindcal.formats.results.streaming import json_records
from blindcal.formats.results.values import (
    APP_FAILED,
    Record,
    checked,
    digest_of,
    distinct,
    users_own,
)

KEYS = CHAT_KEYS | {"id", "custom_id", "metadata"}
ROWS_LOOKED_AT = 100


class ChatRecordTurn(Record):
    model_config = ConfigDict(extra="allow")
    role: str


class ChatRow(Record):
    messages: list[ChatRecordTurn]
    id: str = ""
    custom_id: str = ""
    model: str = ""
    metadata: Any = None


class OpenAIChat(Tool):
    name = "OpenAI chat"
    suffixes = (".jsonl", ".ndjson")

    def recognises(self, path: Path) -> bool:
        """Not with a key of the user's own, such as a label: that is an ordinary table."""
        if "messages.role" not in first_keys(path):
            return False
        has_a_reply = False
        with suppress(InputError):
            for row in islice(json_records(path), ROWS_LOOKED_AT):
                if not (isinstance(row, dict) and row.keys() <= KEYS):
                    return False
                if is_chat(messages := row.get("messages", [])):
                    has_a_reply |= any(each["role"] == "assistant" for each in messages)
        return has_a_reply

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        found = (each for path in paths for each in _outputs(path, len(paths) > 1, left_out))
        return distinct(found, left_out)


def _outputs(
    path: Path, is_named: bool, left_out: LeftOut
) -> Iterator[tuple[Hashable, GradedOutput]]:
    for number, given in enumerate(json_records(path), 1):
        row = checked(ChatRow, given, f"{path.name}, record {number},", TOOL.name)
        roles = [each.role for each in row.messages]
        if "assistant" not in roles:
            left_out[APP_FAILED] += 1
            continue
        opening = given["messages"][: roles.index("assistant")]
        own_id = row.id or row.custom_id or str(number)
        output = GradedOutput(
            id=f"{path.stem}/{own_id}" if is_named else own_id,
            shown=shown(left_out, output=given["messages"]),
            system=row.model or (path.stem if is_named else ""),
            group=digest_of([m.get("content") for m in opening if m["role"] == "user"] or own_id),
            metadata=users_own(row.metadata) if isinstance(row.metadata, dict) else {},
        )
        yield (path, number), output


TOOL = OpenAIChat()
