"""Controls: small inputs on which a check must fail and must pass."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from trueup.checks.catalogue import Check
from trueup.checks.query_file import read_text
from trueup.checks.run import check_rows, fault_of
from trueup.config.model import Config
from trueup.config.section import Section, explain_invalid, suggestion
from trueup.errors import UsageError
from trueup.measures.registry import builders
from trueup.parsers.yaml_text import YamlError, load_documents
from trueup.store.database import Builder, Database, relation_names
from trueup.times import utc


class Control(Section):
    given: dict[str, list[dict[str, Any]]]
    params: dict[str, Any] = {}
    config: dict[str, Any] = {}
    at: datetime = datetime.fromisoformat("2026-06-22T09:00:00")
    expect: dict[str, Literal["pass", "fail", "unknown"]]
    fault_keys: dict[str, list[str]] = {}
    fault_size: dict[str, float] = {}


@dataclass(frozen=True)
class ControlOutcome:
    check_id: str
    name: str
    problem: str | None


def run_controls(check: Check) -> Iterator[ControlOutcome]:
    try:
        controls = _load(check)
    except UsageError as error:
        yield ControlOutcome(check.id, "controls", str(error))
        return
    for verdict in ("fail", "pass"):
        if not any(verdict in control.expect.values() for control in controls.values()):
            yield ControlOutcome(check.id, "controls", f"no control expects `{verdict}`. Add one.")
    for name, control in controls.items():
        try:
            problem = _problem_with(check, control)
        except UsageError as error:
            problem = str(error)
        except ValidationError as error:
            problem = f"config: {explain_invalid(error)}"
        yield ControlOutcome(check.id, name, problem)


def _load(check: Check) -> dict[str, Control]:
    path = check.path.with_suffix(".controls.yaml")
    if not path.exists():
        raise UsageError(f"{path} is missing", "Add one input on which it fails and one on which it passes.")
    try:
        documents = list(load_documents(read_text(path)))
        adapter = TypeAdapter(dict[str, Control])
        return {name: c for document in documents for name, c in adapter.validate_python(document).items()}
    except YamlError as error:
        raise UsageError(f"{path} is not YAML: {error}") from None
    except ValidationError as error:
        raise UsageError(f"{path}: {explain_invalid(error)}") from None


def _problem_with(check: Check, control: Control) -> str | None:
    for name in set(control.given) - set(relation_names()):
        raise UsageError(f"there is no table `{name}`", suggestion(name, relation_names()))
    config = Config.model_validate({"params": {check.id: control.params}} | control.config)
    # A mistyped name has the whole catalogue built, to suggest the right one.
    unjudged: dict[str, Builder] = dict.fromkeys(("results", "evidence_verdicts"), lambda _: ())
    database = Database(
        [], now=utc(control.at), config=config, builders=builders() | unjudged, given=control.given
    )
    with closing(database) as db:
        rows = check_rows(check, db, check.params(control.params))
    subjects = [row["subject"] for row in rows]
    # A subject that several environments have is expected as `env:subject`.
    named = {
        row["subject"] if subjects.count(row["subject"]) == 1 else f"{row['env']}:{row['subject']}": row
        for row in rows
    }
    got = {subject: row["verdict"] for subject, row in named.items()}
    wrong = [
        f"{subject}: expected {control.expect.get(subject, 'no row')}, got {got.get(subject, 'no row')}"
        for subject in {**control.expect, **got}
        if control.expect.get(subject) != got.get(subject)
    ]
    for subject in {**control.fault_keys, **control.fault_size}:
        keys, size = fault_of(check.header, named[subject]) if subject in named else (None, None)
        if subject in control.fault_keys and keys != sorted(control.fault_keys[subject]):
            wrong.append(f"{subject}: expected the fault keys {control.fault_keys[subject]}, got {keys}")
        if subject in control.fault_size and size != control.fault_size[subject]:
            wrong.append(f"{subject}: expected the fault size {control.fault_size[subject]}, got {size}")
    return "; ".join(wrong) or None
