"""Choose probe values that are safe for every workload that inherits the line."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from trueup.fix.text import Edit, NoSafePatch, Retune
from trueup.measures.startup.statistics import threshold_for
from trueup.wording import some_of

THRESHOLD, DELAY, PERIOD = "failureThreshold", "initialDelaySeconds", "periodSeconds"
DEFAULTS = {THRESHOLD: 3, DELAY: 0, PERIOD: 10}


@dataclass(frozen=True, order=True)
class Place:
    source: str
    path: str
    line: int
    field: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Boots:
    thin: bool
    slowest_s: int
    needed_s: float
    killed: bool


@dataclass
class DeclaredProbe:
    """A probe as one environment renders it. `doubt` says why its `boots` cannot be used."""

    env: str | None
    subject: str
    type: str
    doubt: str | None = None
    boots: Boots | None = None
    values: dict[str, int] = field(default_factory=lambda: dict(DEFAULTS))
    places: dict[str, Place] = field(default_factory=dict)


Edits = dict[Place, Edit | Retune]


class Sizing:
    def __init__(self, probes: Iterable[DeclaredProbe], today: date, min_batches: int) -> None:
        self._today, self._min_batches = today, min_batches
        self._heirs: dict[Place, list[DeclaredProbe]] = defaultdict(list)
        for probe in probes:
            for place in probe.places.values():
                self._heirs[place].append(probe)

    def resize(self, probe: DeclaredProbe, earlier: Edits, *, lower: bool) -> Edits:
        """Fit the budget to the boots. A delay that alone outlasts the needed budget goes too."""
        _require_evidence([probe])
        edits: Edits = {}
        if lower and _value(probe, DELAY, earlier) >= _needed(probe):
            edits = self.drop_delay(probe, earlier)
        place = self._place(probe, THRESHOLD)
        heirs, planned = self._heirs[place], earlier | edits
        _require_evidence(heirs)
        threshold = max(_threshold(heir, _needed(heir), planned) for heir in heirs)
        slowest = max(heirs, key=lambda heir: _threshold(heir, _needed(heir), planned))
        current = _value(probe, THRESHOLD, planned)
        if lower and threshold >= current and place not in earlier:
            raise NoSafePatch(
                f"{_named([slowest])} inherits {place} and needs {threshold}; give it its own value"
            )
        if not lower and threshold <= probe.values[THRESHOLD]:
            raise NoSafePatch("the boots that finished ask for no more; find out how long the others take")
        if not lower:
            threshold = max(threshold, current)
        elif threshold < current:
            _require_safe_reduction(heirs, self._min_batches)
        return edits | {place: self._edit(probe, THRESHOLD, threshold)}

    def drop_delay(self, probe: DeclaredProbe, earlier: Edits) -> Edits:
        """Probe from the start, with more attempts, so that no budget gets shorter."""
        heirs = self._heirs[self._place(probe, DELAY)]
        _require_evidence(heirs)
        edits: Edits = {probe.places[DELAY]: self._edit(probe, DELAY, 0)}
        for heir in heirs:
            place = self._place(heir, THRESHOLD)
            if others := [one for one in self._heirs[place] if one.places.get(DELAY) != probe.places[DELAY]]:
                raise NoSafePatch(
                    f"{place} would have to rise to keep the budget, and {_named(others)} shares it"
                )
            budget = heir.values[DELAY] + (_value(heir, THRESHOLD, earlier) - 1) * heir.values[PERIOD]
            threshold = _threshold(heir, budget, edits)
            if place not in edits or threshold > int(edits[place].new):
                edits[place] = self._edit(heir, THRESHOLD, threshold)
        return edits

    def _place(self, probe: DeclaredProbe, name: str) -> Place:
        if name not in probe.places:
            raise NoSafePatch(
                f"no line that sets {name} of {_named([probe])} is known; write it in its probe"
            )
        place = probe.places[name]
        if others := [heir for heir in self._heirs[place] if heir.type != "startup"]:
            raise NoSafePatch(f"{place} also sets the {others[0].type} probe of {_named(others)}")
        return place

    def _edit(self, probe: DeclaredProbe, name: str, new: int) -> Edit:
        place = probe.places[name]
        slowest = max((heir.boots.slowest_s for heir in self._heirs[place] if heir.boots), default=0)
        comment = f"measured {self._today}: {slowest}s slowest boot" if name == THRESHOLD else None
        return Edit(place.line, probe.type, name, probe.values[name], new, comment)


def _value(probe: DeclaredProbe, name: str, edits: Edits) -> int:
    place = probe.places.get(name)
    return int(edits[place].new) if place in edits else probe.values[name]


def _needed(probe: DeclaredProbe) -> float:
    assert probe.boots
    return probe.boots.needed_s


def _threshold(probe: DeclaredProbe, budget_s: float, edits: Edits) -> int:
    return threshold_for(budget_s, _value(probe, DELAY, edits), probe.values[PERIOD])


def _require_evidence(heirs: list[DeclaredProbe]) -> None:
    if blind := [heir for heir in heirs if heir.doubt]:
        alike = [heir for heir in blind if heir.doubt == blind[0].doubt]
        shared = " The line is shared: collect what is missing, or set the value in an overlay."
        raise NoSafePatch(f"{blind[0].doubt}: {_named(alike)}.{shared if len(heirs) > 1 else ''}")


def _require_safe_reduction(heirs: list[DeclaredProbe], min_batches: int) -> None:
    measured = [(heir, heir.boots) for heir in heirs if heir.boots]
    if killed := [heir for heir, boots in measured if boots.killed]:
        raise NoSafePatch(f"a slow boot was killed, which blocks any reduction: {_named(killed)}")
    if thin := [heir for heir, boots in measured if boots.thin]:
        raise NoSafePatch(
            f"lowering takes {min_batches} batches of boots, and there are fewer: {_named(thin)}"
        )


def _named(probes: list[DeclaredProbe]) -> str:
    return some_of(sorted({f"{probe.subject} in {probe.env or 'no environment'}" for probe in probes}))
