"""Random routing trees, against `amtool`."""

import os
import random
from datetime import UTC, datetime

import pytest
import yaml

from tests.lab.alertmanager import amtool_receivers
from trueup.collectors.cluster.rows.origin import Place
from trueup.collectors.repo.alerting.config import read_routing
from trueup.collectors.repo.placed import Placed
from trueup.measures.alerts.routes import Fate, follow

LABELS = ("team", "severity", "zone")
VALUES = ("a", "b", "ab", "a b", "a,b", 'a"b', "A", "é", "a\\d")
PATTERNS = ("a|b", "a.*", ".+", ".*", "", "[[:alpha:]]+", "(?i)a", "a|", "b$", "\\w\\W\\w")
RECEIVERS = ("r0", "r1", "r2", "empty")
TREES = 10 * int(os.environ.get("TRUEUP_TEST_BATCHES", "4"))


def written(dice):
    label, op = dice.choice(LABELS), dice.choice(("=", "=", "!=", "=~", "!~"))
    value = dice.choice(PATTERNS if "~" in op else (*VALUES, ""))
    needs_quotes = not value.isalnum() or dice.random() < 0.5
    text = '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"')) if needs_quotes else value
    return dice.choice(("", " ")).join((label, op, text))


def random_route(dice, depth):
    route = {"receiver": dice.choice(RECEIVERS)} if not depth or dice.random() < 0.8 else {}
    if depth:
        route["continue"] = dice.random() < 0.4
        route |= dice.choice(
            (
                {"match": {dice.choice(LABELS): dice.choice(VALUES)}},
                {"match_re": {dice.choice(LABELS): dice.choice(PATTERNS[:4])}},
                {"matchers": [written(dice)]},
                {"matchers": [written(dice), written(dice)]},
                {"matchers": [f"{{{written(dice)}, {written(dice)}}}"]},
                {},
            )
        )
    return route | {
        "routes": [
            random_route(dice, depth + 1)
            for _ in range(dice.randrange(5 - 2 * depth or 1) if depth < 3 else 0)
        ]
    }


@pytest.mark.parametrize("seed", range(TREES))
def test_routing_agrees_with_amtool(seed, tmp_path):
    dice = random.Random(seed)
    hook = {"webhook_configs": [{"url": "http://127.0.0.1/"}]}
    config = {
        "route": random_route(dice, 0),
        "receivers": [{"name": name} | ({} if name == "empty" else hook) for name in RECEIVERS],
    }
    (tmp_path / "alertmanager.yml").write_text(yaml.safe_dump(config))
    routing = read_routing(Placed(config, Place()), datetime.now(UTC))
    for _ in range(5):
        labels = {label: dice.choice(VALUES) for label in LABELS if dice.random() < 0.75}
        theirs = amtool_receivers(tmp_path / "alertmanager.yml", labels | {"alertname": "x"})
        known = {label: frozenset({labels.get(label, "")}) for label in LABELS}
        [(fate, ways)] = follow(routing, known).items()
        assert [way[-1].receiver for way in ways] == theirs
        assert (fate is Fate.DROPPED) == (set(theirs) == {"empty"})
        # With a label unknown, what really happens is still among what may.
        assert fate in follow(routing, known | {dice.choice(LABELS): "any"})
