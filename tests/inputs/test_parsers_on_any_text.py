"""Each parser that we wrote, fed its own tokens in any order, gives a result or its own refusal.

For a long campaign with fresh seeds, set TRUEUP_FUZZ_EXAMPLES.
"""

import contextlib
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trueup.collectors.cluster.rows.objects import timestamp
from trueup.collectors.cluster.rows.probe_targets import probe_target
from trueup.collectors.cluster.rows.values import command_line, quantity
from trueup.collectors.code.constants.values import amount_of
from trueup.collectors.constants.comments import justification
from trueup.collectors.constants.properties import properties_sites
from trueup.collectors.constants.terraform import terraform_sites
from trueup.collectors.repo.argo.comments import ManualClaims
from trueup.collectors.repo.argo.templates import fill
from trueup.collectors.repo.checkout import Unreadable
from trueup.collectors.repo.yaml_constants import YamlSites
from trueup.errors import TrueupError
from trueup.measures.alerts.bounds import bounds_in
from trueup.measures.constants.comments import read_comment
from trueup.measures.dashboards.variables import resolve
from trueup.measures.runbooks.quantities import quantities_in
from trueup.parsers.amounts import parse_amount
from trueup.parsers.codeowners import parse_codeowners
from trueup.parsers.hcl import HclError
from trueup.parsers.markdown import read_markdown
from trueup.parsers.markers import find_blocks
from trueup.parsers.promql import Unparseable
from trueup.parsers.selectors import canonical
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.redact import redacted
from trueup.reports.review.periods import parse_period
from trueup.store.folder import parse_time
from trueup.units import parse_duration, parse_quantity, prometheus_seconds

CAMPAIGN = int(os.environ.get("TRUEUP_FUZZ_EXAMPLES", "0"))
ANYWHERE = [
    " ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "\ufeff",
    "\\",
    '"',
    "'",
    "0",
    "1",
    "²",
    "٣",
    "9" * 400,
    "9" * 5000,
]
AMOUNT = "5~.~,~_~-~+~e~e999~s~ms~m~h~d~w~y~%~x~PT~S~Mi~ minutes~ of ~*~/~(~)~0x~L~**~<<"
TIME = "2026~0000~9999~-~01~12~31~-01-01~-12-31~T~23:59:59~00:00:00~Z~+23:59~-23:59~Q~4~d~h~."
YAML = "a~: ~- ~[~]~{~}~,~&a ~*a~<<: ~!!int ~!!float ~---\n~|~? ~0x~0o~_~.~  ~timeout: 5~kind: Job\n~spec:"
PROMQL = 'up~{~}~a="b"~(~)~[5m]~[5m:]~rate(~sum by (a) (~ > ~ / ~ offset ~1e99~ @ ~ and ~-~`~#~NaN'
PARAMETERS = {"a": "x", "b": {"c": [1, None]}, "n": 1}

# Name: the parser, its tokens between `~`, and the errors by which it may refuse.
PARSERS = {
    "yaml": (lambda text: list(load_documents(text, lines=True)), YAML, YamlError),
    "yaml settings": (lambda text: list(YamlSites(text).of_settings("values.yaml")), YAML, Unreadable),
    "yaml manifests": (lambda text: list(YamlSites(text).of_manifests("a.yaml")), YAML, Unreadable),
    "terraform": (
        lambda text: list(terraform_sites(text)),
        'a~ = ~{~}~[~]~,~resource "a" "b" {\n~locals {\n~dynamic ~${~<<E\n~E\n~#~/*~-~(~)~:~a = {~variable ',
        HclError,
    ),
    "properties": (lambda text: list(properties_sites(text)), "a.b~=~:~#---~!~%prod.~${A:~}~5s~\x1c", ()),
    "argo template": (
        lambda text: fill(text, PARAMETERS, go=True),
        '{{~}}~{{-~.a~.b.c~.n~ | ~index ~default ~"x"~(~)~if ~end~range ~printf ~"%d"~replace ~trunc ~dig ~.',
        Unreadable,
    ),
    "argo plain template": (lambda text: fill(text, PARAMETERS, go=False), "{{~}}~a~b.c~[0]~.", Unreadable),
    "argo comment": (
        lambda text: ManualClaims(text).line_for(1, "prod", "a"),
        "#~manual sync~prod~not~---",
        (),
    ),
    "probe command": (
        lambda text: probe_target({}, {"exec": {"command": ["sh", "-c", text]}}, "api"),
        "curl ~http://~[~]~:~@~db~$(~)~${A}~&&~|~;~sh -c ~timeout ~env ~-h ~pg_isready ~nc ~/dev/tcp/",
        (),
    ),
    "command line": (lambda text: command_line(text.split(" ")), "-~--~a~=~password~5s", ()),
    "url": (redacted, "http~://~@~:~/~?~#~a", ()),
    "codeowners": (
        lambda text: parse_codeowners(text, "repo", "CODEOWNERS", gitlab=True),
        "*~**~/~?~[~]~^~!~#~@a/b~a~-",
        (),
    ),
    "grafana variables": (resolve, f"{PROMQL}~$a~${{a:regex}}~[[a]]~$__interval~$", ()),
    "promql spelling": (canonical, PROMQL, Unparseable),
    "promql bounds": (bounds_in, PROMQL, Unparseable),
    "markdown": (read_markdown, "# ~|~---~`~```~> ~- ~[~](~)~<!--~-->~*~<a>~a~&#~;", ()),
    "evidence markers": (find_blocks, "<!-- ~ -->~trueup:~evidence ~end~filled ~sql ~a=~```~/", TrueupError),
    "justification": (
        lambda text: read_comment((justification(f"# {text}".split("\n"), 1) or ("",))[0]),
        f"measured ~trueup: ~2026-13-45~2026-01-01~: ~p99 ~n=~ = ~ >= ~review ~{AMOUNT}",
        (),
    ),
    "prose quantities": (quantities_in, AMOUNT, ()),
    "constant": (parse_quantity, AMOUNT, ()),
    "code constant": (amount_of, f"{AMOUNT}~Duration.ofSeconds(~time.Second~timedelta(days=", ()),
    "ledger amount": (parse_amount, AMOUNT, ValueError),
    "kubernetes quantity": (quantity, AMOUNT, ()),
    "prometheus duration": (prometheus_seconds, AMOUNT, ()),
    "duration": (parse_duration, AMOUNT, ValueError),
    "kubernetes time": (timestamp, TIME, ()),
    "time option": (parse_time, TIME, TrueupError),
    "period": (parse_period, TIME, TrueupError),
}


@pytest.mark.parametrize("name", PARSERS)
def test_any_text_is_read_or_refused(name):
    parser, words, refusals = PARSERS[name]
    own = st.sampled_from(words.split("~"))

    @settings(max_examples=CAMPAIGN or 40, derandomize=not CAMPAIGN)
    @given(st.lists(st.one_of(own, st.sampled_from(words.split("~") + ANYWHERE)), max_size=16).map("".join))
    def read(text):
        with contextlib.suppress(refusals):
            parser(text)

    read()
