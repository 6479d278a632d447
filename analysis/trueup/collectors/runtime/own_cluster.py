"""A name for the cluster that trueup runs in, which no kubeconfig names."""

import hashlib
from pathlib import Path

AUTHORITY = Path("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt")


def own_cluster_name() -> str:
    """Its certificate authority tells it from others, with no permission and even while its API is down.

    The API's address would not: most clusters give it the same one.
    """
    try:
        return f"in-cluster-{hashlib.sha256(AUTHORITY.read_bytes()).hexdigest()[:8]}"
    except OSError:
        return "in-cluster"
