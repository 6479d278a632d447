"""What the boots of each container add up to."""

from datetime import datetime
from typing import Annotated

from trueup.tables.schema import Row, table


@table("boot_batches", fed_by=("cluster",), stored=False)
class BatchedBoot(Row):
    """A usable boot, with its batch, rollout and regime. Each is numbered from 1 within its container."""

    env: Annotated[str, "Environment"]
    subject: Annotated[str, "`namespace/kind/workload/container`"]
    pod: Annotated[str | None, "The pod's name"]
    started_at: Annotated[datetime, "When the container started"]
    seconds: Annotated[float, "As in `boots`: an upper bound"]
    bound: Annotated[str | None, "As in `boots`"]
    at_least_s: Annotated[float | None, "As in `boots`"] = None
    ready_s: Annotated[float | None, "As in `boots`"] = None
    image: Annotated[str | None, "Image reference"]
    template_hash: Annotated[str | None, "As in `pods`"]
    cold: Annotated[bool, "True on a node under ten minutes old"]
    scheduling_s: Annotated[float | None, "As in `boots`"]
    pull_and_init_s: Annotated[float | None, "As in `boots`"]
    batch: Annotated[int, "Starts within ten minutes share one"]
    rollout: Annotated[int, "Consecutive starts of one image and template share one"]
    regime: Annotated[int, "Rollouts share one until boot time shifts"]
    in_last_regime: Annotated[bool, "True for the boots that checks judge by"]


@table("boot_regimes", fed_by=("cluster",), stored=False)
class BootRegime(Row):
    """A run of rollouts over which a container's boot time did not shift."""

    env: Annotated[str, "Environment"]
    subject: Annotated[str, "`namespace/kind/workload/container`"]
    regime: Annotated[int, "Numbered from 1"]
    is_last: Annotated[bool, "True for the one that checks judge by"]
    began_at: Annotated[datetime, "Its first boot"]
    last_boot_at: Annotated[datetime, "Its latest boot"]
    first_image: Annotated[str | None, "The image of its first boot"]
    rollouts: Annotated[int, "Rollouts"]
    batches: Annotated[int, "Batches"]
    boots: Annotated[int, "Usable boots"]
    median_s: Annotated[float, "Median boot"]
    slowest_s: Annotated[float, "Slowest boot"]


@table("boot_summaries", fed_by=("cluster",), stored=False)
class BootSummary(Row):
    """What the last regime of a container's boots shows, and the budget that it needs.

    The sizing follows the parameters of `probes/startup-budget-oversized`, and any `startup_floors`.
    """

    env: Annotated[str, "Environment"]
    subject: Annotated[str, "`namespace/kind/workload/container`"]
    namespace: Annotated[str | None, "Namespace"]
    workload_kind: Annotated[str, "The workload's kind"]
    workload: Annotated[str, "The workload's name"]
    container: Annotated[str, "The container's name"]
    boots: Annotated[int, "Usable boots"] = 0
    batches: Annotated[int, "Their batches: the sample size"] = 0
    at_most: Annotated[int, "Usable boots that may have been much quicker than they read"] = 0
    median_s: Annotated[float | None, "Median boot"] = None
    slowest_s: Annotated[float | None, "Slowest boot"] = None
    percentile: Annotated[int | None, "The percentile of batches that it bounds with 95% confidence"] = None
    margin: Annotated[float | None, "The multiplier for so many batches"] = None
    warm_s: Annotated[int | None, "The budget that these boots alone need, or its declared floor"] = None
    needed_s: Annotated[int | None, "The budget to set: that, with room for a cold start"] = None
    at_least_s: Annotated[float | None, "The longest that a start which was not killed certainly took"] = None
    slowest_ready_s: Annotated[float | None, "The longest until a pod was ready"] = None
    suspected_kills: Annotated[int, "Starts that ended just when their probe would have killed them"] = 0
    recommended_delay_s: Annotated[int | None, "The live delay, or 0 if it alone outlasts `needed_s`"] = None
    recommended_threshold: Annotated[int | None, "The failureThreshold for `needed_s` at that delay"] = None
    cold_start_seen: Annotated[bool, "True when a usable boot was on a node under ten minutes old"] = False
    kill_blocks_reduction: Annotated[bool, "True when a killed start outlasted every usable boot"] = False
    killed_s: Annotated[float | None, "The longest start that a probe killed"] = None
    starting_s: Annotated[float | None, "The longest start last seen unfinished"] = None
    regimes: Annotated[int, "How many regimes were seen"] = 0
    regime_began_at: Annotated[datetime | None, "The first boot of the last regime"] = None
    last_boot_at: Annotated[datetime | None, "The latest usable boot"] = None
    earlier_median_s: Annotated[float | None, "The median boot of the regime before"] = None
    excluded: Annotated[int, "Starts that gave no usable reading"] = 0
    exclusions: Annotated[str | None, "Their reasons, with counts"] = None
