"""Many small questions in one query."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from trueup.collectors.prometheus.api import Answer, Series
from trueup.collectors.prometheus.failures import QueryRefused, Unanswered

K = TypeVar("K")
Ask = Callable[[str], Answer[list[Series]]]
Result = Answer[list[Series]]
TAG = "trueup_part"


def ask_in_batches(
    ask: Ask, queries: Mapping[K, str], size: int, at_once: int = 1
) -> Iterator[tuple[K, Result]]:
    """Yield each query's own series. One that got no answer has none, and the reason as its doubt."""
    # In a fixed order, so that a recording or a caching proxy meets the same requests again.
    ordered = sorted(queries.items(), key=lambda item: item[1])
    batches = (ordered[start : start + size] for start in range(0, len(ordered), size))
    with ThreadPoolExecutor(at_once) as pool:
        for answers in pool.map(lambda batch: list(_ask(ask, batch)), batches):
            yield from answers


def _union(parts: list[str]) -> str:
    """A balanced tree: the server copies the left side at each `or`, so a chain costs quadratic time."""
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    return f"({_union(parts[:middle])} or {_union(parts[middle:])})"


def _ask(ask: Ask, batch: list[tuple[K, str]]) -> Iterator[tuple[K, Result]]:
    tagged = (f'label_replace({query},"{TAG}","{index}","","")' for index, (_, query) in enumerate(batch))
    try:
        answer = ask(_union(list(tagged)))
    except Unanswered as error:
        if isinstance(error, QueryRefused) and len(batch) > 1:
            # One bad selector fails the whole query, so halve until it stands alone.
            middle = len(batch) // 2
            yield from _ask(ask, batch[:middle])
            yield from _ask(ask, batch[middle:])
            return
        answer = Answer([], error)
    parts = defaultdict(list)
    for series in answer.value:
        parts[series.labels.get(TAG)].append(series)
    doubt = answer.doubt
    if None in parts:
        doubt = Unanswered("the answer does not fit the query", "Check for a proxy that rewrites queries.")
    for index, (key, _) in enumerate(batch):
        yield key, Answer(parts[str(index)], doubt)
