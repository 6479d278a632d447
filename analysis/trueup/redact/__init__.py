"""Keep secrets out of everything that is stored or shown. Every stored row is `redacted` first."""

from trueup.redact.digests import digest
from trueup.redact.text import redacted

__all__ = ["digest", "redacted"]
