"""The PromQL behind a reading of the catalogue, before it is fitted to a server."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from string import Template

from trueup.config.kinds import Reading

DAYS, BUCKETS = "days", "buckets"


@dataclass(frozen=True)
class Question:
    """Two readings that ask the same share one request."""

    metric: str
    template: str
    item: str | None
    workload: tuple[str, str] | None
    by_pod: bool

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(
            repr((self.template, self.item, self.workload, self.by_pod)).encode()
        ).hexdigest()[:12]


def questions(reading: Reading) -> dict[str, Question]:
    """By figure, the main one first."""
    if not reading.metric:
        return {}
    templates, sampled = dict(reading.figures), "$metric"
    if reading.histogram:
        templates = {
            BUCKETS: f"sum by ($by, le) (increase($metric{{{reading.selector}}}[$window]))"
        } | templates
        sampled = f"$metric{{{','.join(filter(None, (reading.selector, _LAST_BUCKET)))}}}"
    templates[DAYS] = (
        f"(time() - min_over_time((group by ($by) ({sampled}) * time())[$window:$coarse])) / 86400"
    )
    by_pod = reading.within_pod or not (reading.item or reading.workload)
    return {
        name: Question(
            reading.metric,
            Template(text).safe_substitute(metric=reading.metric),
            reading.item,
            reading.workload,
            by_pod,
        )
        for name, text in templates.items()
    }


_LAST_BUCKET = 'le="+Inf"'
