import pytest

from trueup.measures.alerts.reach import SOMETIMES, Evaluation
from trueup.measures.dashboards.variables import resolve
from trueup.parsers.promql import parse


@pytest.mark.parametrize(
    ("histogram", "is_dead"),
    [
        ("sum by (job) (rate(wait_bucket[5m]))", True),
        ("sum without (le) (wait_bucket)", True),
        ("sum by (job, le) (rate(wait_bucket[5m]))", False),
        ("sum by (vmrange) (wait_bucket)", False),
        ("sum by ($labels) (wait_bucket)", False),
        ("rate(wait_bucket[5m])", False),
        ("sum(rate(native_wait[5m]))", False),
        ("sum(wait_bucket) or sum(native_wait)", False),
    ],
)
def test_a_quantile_of_classic_buckets_needs_le(histogram, is_dead):
    evaluation = Evaluation(lambda *_: SOMETIMES, lambda _: SOMETIMES)
    assert evaluation.of(parse(resolve(f"histogram_quantile(0.9, {histogram})").promql)).never is is_dead
