"""Each figure that a document states, beside its rule or its constant."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from trueup.config.runbooks import SettingBinding
from trueup.measures.registry import derives
from trueup.measures.runbooks.settings import plain_words
from trueup.measures.stored import stored
from trueup.store.database import Database
from trueup.tables.rules import Rule
from trueup.tables.runbooks import FigureMatch, StatedSetting, StatedThreshold

_BEST_FIRST = ("pass", "unknown", "fail")
Constant = dict[str, Any]


@derives(FigureMatch)
def figure_matches(db: Database) -> Iterator[FigureMatch]:
    yield from _against_rules(db)
    yield from _against_constants(db)


def _against_rules(db: Database) -> Iterator[FigureMatch]:
    figures = [StatedThreshold(**row) for row in _rows(db, "stated_thresholds")]
    if not figures:
        return
    from trueup.measures.runbooks.agreement import agreement

    named, reading = _alerts(db)
    for stated in figures:
        for rules, by_name in _candidates(stated, named, reading):
            # A name may have a rule for each severity or environment, and a document need not list all.
            judged = [(agreement(stated, rule, db.config.runbooks.priorities), rule) for rule in rules]
            (verdict, actual, doubt), rule = min(judged, key=lambda one: _BEST_FIRST.index(one[0].verdict))
            if verdict == "fail" and len({one.name for one in rules}) > 1:
                verdict, doubt = "unknown", "several alerts could be meant; name one in this clause"
            elif verdict == "fail" and not by_name and stated.aspect == "threshold" and not stated.direction:
                verdict, doubt = "unknown", "the figure may not be the alert's; name the alert"
            yield FigureMatch(
                repo=stated.repo,
                path=stated.path,
                line=stated.line,
                name=rule.name,
                aspect=stated.aspect,
                stated=f"for {stated.text}" if stated.aspect == "for" else stated.text,
                actual=actual,
                set_in=_place(rule.path, rule.line),
                verdict=verdict,
                doubt=doubt,
            )
            break


def _alerts(db: Database) -> tuple[dict[str, list[Rule]], dict[str, list[Rule]]]:
    """By name, and by each metric that they read."""
    from trueup.parsers.promql import Unparseable
    from trueup.parsers.selectors import selectors_in

    named, reading = defaultdict(list), defaultdict(list)
    for rule in stored(db, Rule, "kind", "alert"):
        named[rule.name].append(rule)
        with suppress(Unparseable):
            for metric in {one.metric or "" for one in selectors_in(rule.expr)}:
                reading[metric.removesuffix("_bucket")].append(rule)
    return named, reading


def _candidates(
    stated: StatedThreshold, named: dict[str, list[Rule]], reading: dict[str, list[Rule]]
) -> Iterator[tuple[list[Rule], bool]]:
    """The rules that it may speak of, likeliest first, and whether it names them."""
    for names, index in (
        (stated.near, named),
        (stated.around, named),
        (stated.near + stated.around, reading),
    ):
        # Beside an alert that has no rule, a metric must not lead to some other alert.
        if index is reading and any(re.fullmatch(r"[A-Z]\w*[a-z][A-Z]\w*", name) for name in names):
            return
        if rules := [rule for name in names for rule in index.get(name.removesuffix("_bucket"), [])]:
            yield rules, index is named


def _against_constants(db: Database) -> Iterator[FigureMatch]:
    statements = defaultdict(list)
    for row in _rows(db, "stated_settings"):
        statements[row["repo"], row["path"], row["line"], row["words"]].append(StatedSetting(**row))
    bindings, used = db.config.runbooks.setting, set()
    constants = defaultdict(list)
    query = "SELECT path, line, name, text, value, unit, seconds FROM found_constants ORDER BY ALL"
    for constant in db.rows(query) if statements else ():
        parts = constant["name"].partition("#")[0].split(".")
        for start in range(len(parts)):
            constants[".".join(parts[start:])].append(constant)
    for figures in statements.values():
        first, bound = figures[0], {}
        for name in (name for one in figures for name in one.names if name in constants):
            # A short name such as `timeout` is too common to mean one constant.
            if re.search(r"[_.-]|[a-z][A-Z]", name):
                bound[name] = ([one for one in figures if name in one.names], constants[name])
        for index, binding in enumerate(bindings):
            if _binds(binding, first):
                used.add(index)
                for name in binding.constant:
                    places = [
                        one for one in constants.get(name, []) if fnmatchcase(one["path"], binding.path)
                    ]
                    bound[name] = (figures, places)
        yield from (_setting(name, *pair) for name, pair in bound.items())
        if not bound and (limit := next((one for one in figures if one.is_limit), None)):
            doubt = "it is bound to no constant. Name the constant beside it, or add a `[[runbooks.setting]]`"
            yield _match(limit, limit.text, verdict="unknown", doubt=doubt)
    for index, binding in enumerate(bindings):
        if index not in used:
            doubt = "no statement of a setting has these words. Mend `says` in `[[runbooks.setting]]`"
            yield FigureMatch(
                name=binding.says, aspect="setting", stated=binding.says, verdict="unknown", doubt=doubt
            )


def _binds(binding: SettingBinding, stated: StatedSetting) -> bool:
    return (
        fnmatchcase(stated.path, binding.document) and f" {plain_words(binding.says)} " in f" {stated.words} "
    )


def _setting(name: str, figures: list[StatedSetting], places: list[Constant]) -> FigureMatch:
    if not places:
        doubt = "no constant has this name. See `SELECT name, path FROM constants`"
        return _match(figures[0], name, verdict="unknown", doubt=doubt)
    judged = (_against(name, figures, constant) for constant in places)
    return min(judged, key=lambda one: _BEST_FIRST.index(one.verdict))


def _against(name: str, figures: list[StatedSetting], constant: Constant) -> FigureMatch:
    from trueup.measures.runbooks.agreement import same

    is_time = constant["seconds"] is not None
    value = constant["seconds"] if is_time else constant["value"]
    unit = "s" if is_time else "percent" if constant["unit"] == "percent" else None
    seen = {
        "actual": constant["text"] + (f" ({value:g} s)" if is_time else ""),
        "set_in": _place(constant["path"], constant["line"]),
    }
    alike = [one for one in figures if one.unit == unit]
    for one in figures:
        as_written = one.unit is None and same(one.value, constant["value"])
        if as_written or (
            one in alike and (same(one.value, value) or one.value == value + _first_try(one, name))
        ):
            return _match(one, name, verdict="pass", **seen)
    may_be_time = constant["unit"] is None and re.search(
        r"(?i)timeout|delay|wait|window|interval|backoff", name
    )
    if len({one.value for one in alike}) == 1 and not may_be_time:
        return _match(alike[0], name, verdict="fail", **seen)
    return _match(figures[0], name, verdict="unknown", doubt="no single figure there has its unit", **seen)


def _first_try(stated: StatedSetting, name: str) -> int:
    """Four retries are five attempts."""
    says_attempts, counts_attempts = ("attempt" in text.lower() for text in (stated.text, name))
    if says_attempts and not counts_attempts and "retr" in name.lower():
        return 1
    return -1 if counts_attempts and "retries" in stated.text.lower() else 0


def _match(figure: StatedSetting, name: str, **rest: Any) -> FigureMatch:
    return FigureMatch(
        repo=figure.repo,
        path=figure.path,
        line=figure.line,
        name=name,
        aspect="setting",
        stated=figure.text,
        **rest,
    )


def _rows(db: Database, name: str) -> list[dict[str, Any]]:
    return db.rows(f"SELECT DISTINCT * EXCLUDE (source, snapshot) FROM {name} ORDER BY ALL")


def _place(path: str | None, line: int | None) -> str | None:
    return f"{path}:{line}" if path and line else path
