"""A cluster's version and the APIs that it serves, which any signed-in user may ask for."""

from collections.abc import Iterator
from typing import Any

import orjson

from trueup.collectors.cluster.api import ClusterApi
from trueup.collectors.cluster.rows.objects import dig, mappings
from trueup.collectors.cluster.rows.status import text
from trueup.collectors.runtime.deployed import Capabilities
from trueup.errors import SourceError

_WHOLE = "APIGroupDiscoveryList"
_ACCEPT = {"Accept": f"application/json;g=apidiscovery.k8s.io;v=v2;as={_WHOLE},application/json"}


def read_capabilities(api: ClusterApi) -> Capabilities:
    try:
        version, *listings = (_document(api, path) for path in ("/version", "/api", "/apis"))
    except (SourceError, ValueError):
        return Capabilities()
    # Before Kubernetes 1.30, a server names its kinds only one group at a time.
    is_whole = all(dig(listing, "kind") == _WHOLE for listing in listings)
    served = tuple(sorted({name for listing in listings for name in _served(listing)}))
    return Capabilities(text(dig(version, "gitVersion")), served if is_whole else None)


def _document(api: ClusterApi, path: str) -> Any:
    return orjson.loads(api.raw(path, _ACCEPT).data)


def _served(listing: Any) -> Iterator[str]:
    """As Helm spells them: `apps/v1` and `apps/v1/Deployment`."""
    for group in mappings(dig(listing, "items")):
        for version in mappings(group.get("versions")):
            name = f"{dig(group, 'metadata', 'name') or ''}/{version.get('version')}".lstrip("/")
            yield name
            yield from (
                f"{name}/{dig(one, 'responseKind', 'kind')}" for one in mappings(version.get("resources"))
            )
