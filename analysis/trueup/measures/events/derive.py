"""The `[[idempotent]]` tables as rows."""

from collections.abc import Iterator

from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.consumers import DeclaredConsumer


@derives(DeclaredConsumer)
def declared_consumers(db: Database) -> Iterator[DeclaredConsumer]:
    for entry in db.config.idempotent:
        yield DeclaredConsumer(**entry.model_dump())
