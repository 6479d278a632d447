"""The `[[posture]]` tables as rows."""

import posixpath
from collections.abc import Iterator
from itertools import product

from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.posture import DeclaredPosture


@derives(DeclaredPosture)
def declared_postures(db: Database) -> Iterator[DeclaredPosture]:
    for rule in db.config.posture:
        paths: list[str | None] = [posixpath.normpath(path.replace("\\", "/")) for path in rule.paths]
        functions: list[str | None] = [*rule.functions]
        for path, function in product(paths or [None], functions or [None]):
            yield DeclaredPosture(
                posture=rule.posture, path=path, function=function, service=rule.service, reason=rule.reason
            )
