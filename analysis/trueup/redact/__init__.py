"""Keep secrets out of everything that is stored or shown."""

from trueup.redact.text import digest, without_credentials

__all__ = ["digest", "without_credentials"]
