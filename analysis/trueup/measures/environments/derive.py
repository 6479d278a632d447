"""Which names stand for the same environment."""

from collections.abc import Iterable

from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.environments import EnvironmentSpelling


@derives(EnvironmentSpelling)
def environment_spellings(db: Database) -> Iterable[EnvironmentSpelling]:
    names = """
        SELECT env FROM sources WHERE env IS NOT NULL
        UNION SELECT env FROM declared_environments
        UNION SELECT env FROM environment_mentions
    """
    for row in db.rows(names):
        yield EnvironmentSpelling(env=row["env"], usual=usual_spelling(row["env"]))
