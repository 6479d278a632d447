from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from trueup.parsers.promql import Unparseable
from trueup.parsers.selectors import Matcher, Selector, canonical, selectors_in


@given(st.text(min_size=1), st.text(min_size=1), st.sampled_from(["=", "!="]), st.text())
def test_any_text_in_a_selector_stays_text(metric, label, op, value):
    selector = Selector(metric, (Matcher(label, op, value),))
    assert selectors_in(str(selector)) == {selector}


@given(st.lists(st.sampled_from([*'(){}[]"`#@:,-=~\\\n', "up", "5m", "1e999", " or ", "sum", " offset "])))
def test_broken_text_is_unparseable_and_nothing_worse(tokens):
    text = "".join(tokens)
    with suppress(Unparseable):
        assert all(isinstance(selector, Selector) for selector in selectors_in(text))
    assert canonical(text) == canonical(text + " ")


def test_a_rule_equals_the_servers_reprint_of_it_but_not_an_edit():
    written = 'sum(rate(x{b="2",a="1"}[60m])) by (job) > 5'
    assert canonical(written) == canonical('sum by (job) (rate(x{a="1",b="2"}[1h])) > 5')
    assert canonical(written) != canonical(written.replace("60m", "6m"))
    assert canonical("sum by () (a) / ignoring () b") == canonical("sum(a) / b")
    assert canonical("sum without () (a)") != canonical("sum(a)")
    assert canonical("a / on () b") != canonical("a / b")
