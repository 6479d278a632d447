"""Counts and lists in a sentence."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def some_of(names: list[str], shown: int = 3) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def significant(value: float, digits: int) -> str:
    """Rounded for reading, but never to a round number that it only comes close to: 0.99996 is not 1."""
    texts = (f"{value:.{more}g}" for more in range(digits, 18))
    return next(text for text in texts if float(text) == value or text.partition("e")[0].strip("-0.") != "1")
