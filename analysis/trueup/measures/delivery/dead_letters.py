"""Recognise dead-letter queues, and the fields of their entries, by name."""

import re

_MARK = re.compile(r"(?:^|_)(?:dlq|dlt|dead_?letters?(?:_queue|_stream)?|dead|poison|parking_lot)(?=_|$)")
_ID = re.compile(r"(?:(?:orig|original|source|src|event|message|msg|entry|stream|job|ce|dlq)_?)*(?:id|uuid)")
_REASON = re.compile(r"(?:^|_)(?:reason|error|err|exception|cause|failure)(?:_(?:message|msg|code|type))?$")


def snake_case(name: str) -> str:
    """`ordersDLQ` and `{orders}:dlq` are both `orders_dlq`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)).strip("_").lower()


def is_dead_letter(name: str) -> bool:
    return bool(_MARK.search(snake_case(name)))


def parked_from(name: str) -> str:
    """The plain name of what a dead-letter queue is named after."""
    return _MARK.sub("", snake_case(name)).strip("_")


def is_id_field(name: str) -> bool:
    return bool(_ID.fullmatch(snake_case(name).removeprefix("x_")))


def is_reason_field(name: str) -> bool:
    return bool(_REASON.search(snake_case(name)))
