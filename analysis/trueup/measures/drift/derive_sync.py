"""The sync policy, as a table."""

from collections.abc import Iterable
from itertools import product

from trueup.measures.environments.names import usual_spelling
from trueup.measures.registry import derives
from trueup.store.database import Database
from trueup.tables.argo import DeclaredSyncPolicy


@derives(DeclaredSyncPolicy)
def sync_policies(db: Database) -> Iterable[DeclaredSyncPolicy]:
    for position, policy in enumerate(db.config.sync, 1):
        for env, apps in product(policy.env, policy.apps):
            yield DeclaredSyncPolicy(
                position=position,
                env=usual_spelling(env),
                apps=apps,
                automated=policy.mode == "automated",
                prune=policy.prune,
                self_heal=policy.self_heal,
            )
