import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import git
from trueup.collectors.code.constants.values import amount_of
from trueup.tables.constants import FoundConstant

FORMS = [
    ("ts", "class R {\n  @Interval('relay', 5000)\n  async run() {}\n}", "R.run.Interval", 5000, "ms"),
    ("ts", "setInterval(() => {\n  poll(a, b);\n}, 2 * 1000);", "a.setInterval", 2000, "ms"),
    ("ts", "const pollIntervalMs: number = 5 * 1000; // five", "a.pollIntervalMs", 5000, "ms"),
    ("ts", "axios.create({ timeout: 3000 });", "a.timeout", 3000, None),
    ("ts", "const db = {\n  pool: { max: 10 },\n};", "a.db.max", 10, "count"),
    ("ts", "const n = Number(process.env.MAX_RETRIES ?? '5');", "a.MAX_RETRIES", 5, "count"),
    ("js", "new CircuitBreaker(f, {\n  volumeThreshold: 20,\n});",
     "a.CircuitBreaker.volumeThreshold", 20, "count"),
    ("py", "CACHE_TTL = timedelta(minutes=5)", "a.CACHE_TTL", 5, "m"),
    ("py", "def get():\n    return httpx.get(url, timeout=2.5)", "a.get.timeout", 2.5, "s"),
    ("py", "n = int(os.getenv('POOL_SIZE', '8'))", "a.POOL_SIZE", 8, "count"),
    ("py", "options = {'max_retries': 0}", "a.max_retries", 0, "count"),
    ("go", "const (\n\tdialTimeout = 30 * time.Second\n)", "a.dialTimeout", 30, "s"),
    ("go", "func (r *R) Run() {\n\tt := time.NewTicker(time.Minute)\n}", "a.Run.NewTicker", 1, "m"),
    ("java", "class A {\n  static final int MAX_RETRIES = 5;\n}", "A.MAX_RETRIES", 5, "count"),
    ("java", "class A {\n  @Scheduled(fixedDelay = 5, timeUnit = TimeUnit.SECONDS)\n  void run() {}\n}",
     "A.run.Scheduled.fixedDelay", 5, "s"),
    ("java", "class A {\n  @Retryable(maxAttempts = 4)\n  void run() {}\n}",
     "A.run.Retryable.maxAttempts", 4, "count"),
    ("java", 'class A {\n  @Value("${pay.timeout:30s}") Duration d;\n}', "A.pay.timeout", 30, "s"),
    ("java", "class A {\n  void f() {\n    c.setReadTimeout(Duration.ofSeconds(30));\n  }\n}",
     "A.f.setReadTimeout", 30, "s"),
    ("kt", "object A {\n  val timeout = 5.seconds\n}", "A.timeout", 5, "s"),
    ("cs", "class A\n{\n  public TimeSpan Timeout { get; set; } = TimeSpan.FromMinutes(1);\n}",
     "A.Timeout", 1, "m"),
]  # fmt: skip
NOISE = [
    ("ts", "let attempts = 0;\nfor (let retry = 1; retry < 3; retry++) {}"),
    ("ts", "enum Failure {\n  TIMEOUT = 3,\n}"),
    ("ts", "const REQUEST_TIMEOUT = 408;\nconst ERR_TIMEOUT = 7;"),
    ("ts", "// timeout: 5\n/*\nconst timeout = 5;\n*/\nlog('use timeout = 5, or so');"),
    ("ts", "import { useState } from 'react';\nsetInterval(tick, 1000);"),
    ("ts", "const timeout = 5 * factor;\nif (timeout === 5) {}\nconst t = a ? timeout : 5;"),
    ("ts", "// trueup: ephemeral presence\nsend({ amount: 5 });"),
    ("py", 'def f():\n    """Call it so:\n\n    timeout = 5\n    """'),
    ("py", "class State(IntEnum):\n    RETRY = 2"),
    ("go", "var timeoutBuckets = []float64{1, 2}"),
    ("java", "class A {\n  static final int RETRY_BACKOFF_EXP_BASE = 2;\n}"),
]


@pytest.mark.parametrize(("extension", "text", "name", "value", "unit"), FORMS)
def test_a_constant_is_found(extension, text, name, value, unit, rows_of):
    rows = rows_of({f"a.{extension}": f"{text}\n"}, FoundConstant)
    assert [(row.name, row.value, row.unit, row.service) for row in rows] == [(name, value, unit, "shop")]
    assert rows[0].text in text.split("\n")[rows[0].line - 1]


@pytest.mark.parametrize(("extension", "text"), NOISE)
def test_other_numbers_are_left_out(extension, text, rows_of):
    assert rows_of({f"a.{extension}": f"{text}\n"}, FoundConstant) == []


def test_a_justification_makes_any_name_a_constant(rows_of):
    (row,) = rows_of({"a.py": "# measured 2026-05-14: 80 rows\nBATCH = 100\nOTHER = 3"}, FoundConstant)
    assert (row.name, row.kind, row.comment) == ("a.BATCH", "other", "measured 2026-05-14: 80 rows")


def test_the_last_line_needs_no_line_end(rows_of):
    assert [row.value for row in rows_of({"a.py": "MAX_RETRIES = 5"}, FoundConstant)] == [5]


@given(st.lists(st.integers(0, 10_000), min_size=1, max_size=3))
def test_a_product_keeps_its_unit(numbers):
    amount = amount_of(" * ".join([*map(str, numbers), "time.Second"]))
    assert amount == (pytest.approx(math.prod(numbers)), "s")


_PIECES = "timeout @Interval setInterval . ( ) { } , ' \" = : 5 * // \n env ?? time.Second"


@given(st.lists(st.sampled_from(_PIECES.split(" ")), max_size=25))
def test_any_text_below_a_constant_leaves_it(rows_of, pieces):
    rows = rows_of({"a.ts": "const MAX_RETRIES = 5;\n" + "".join(pieces)}, FoundConstant)
    assert (rows[0].name, rows[0].value) == ("a.MAX_RETRIES", 5)


def test_a_value_is_dated_by_its_change_and_not_its_spelling(trueup, tmp_path):
    repo = tmp_path / "shop"
    repo.mkdir()
    git(repo, "init", "-q")
    commits = []
    for text in ("BATCH = 50", "BATCH = 100", "# measured 2026-05-14: 80 rows\nBATCH = 10 * 10"):
        (repo / "a.py").write_text(f"{text}\n")
        git(repo, "add", "a.py")
        git(repo, "commit", "-qm", "Tune")
        commits.append(git(repo, "rev-parse", "HEAD"))
    trueup.json("scan", repo)
    assert trueup.sql("SELECT set_commit FROM found_constants") == [{"set_commit": commits[1]}]
