"""The `[[release]]` tables: how a Helm chart is deployed."""

from typing import Annotated

from pydantic import StrictBool, StrictFloat, StrictInt, StrictStr

from trueup.config.section import OneOrMore, RelativePath, Section


class ReleaseSettings(Section):
    chart: RelativePath
    """The chart's folder, in a repository that is scanned."""
    env: str | None = None
    """The environment that it is deployed to. By default any."""
    name: str | None = None
    """The release's name. By default that of the live release, else the chart's."""
    namespace: str | None = None
    """The namespace. By default that of the live release."""
    values: Annotated[list[RelativePath], OneOrMore] = []
    """Values files, in the order of `-f`."""
    set: dict[str, StrictBool | StrictInt | StrictFloat | StrictStr] = {}
    """Values as for `--set`, such as `{"ingress.enabled" = true}`."""
    set_at_deploy: Annotated[list[str], OneOrMore] = []
    """Values that only the pipeline knows, such as `image.tag`. What they set is never drift."""
