"""The `[[drift.ignore]]` tables: fields that something other than git owns."""

from trueup.config.section import Globs, Section


class IgnoredFields(Section):
    fields: Globs
    """Fields as `compared_values` names them, such as `env[OTEL_*]`. Each stands for all that is in it."""
    owner: str = "its owner in [[drift.ignore]]"
    """What sets them, such as `the VPA`."""
    env: Globs = ["*"]
    """Environments, as names or globs."""
    namespace: Globs = ["*"]
    """Namespaces, as names or globs."""
    kind: Globs = ["*"]
    """Kinds, such as `Deployment`."""
    name: Globs = ["*"]
    """Objects, as names or globs."""


class DriftSettings(Section):
    ignore: list[IgnoredFields] = []
    """Each entry names fields that are not compared."""
