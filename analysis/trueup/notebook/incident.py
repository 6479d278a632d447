"""One service in one environment, over the hours before `at`."""

from datetime import timedelta

from trueup.checks.findings import findings
from trueup.config.section import suggestion
from trueup.errors import UsageError
from trueup.notebook.study import Study
from trueup.notebook.window import account
from trueup.reports.text import markdown
from trueup.reports.watched import watched
from trueup.times import to_the_minute

_EVENTS = """
    SELECT env, happened_at, ended_at, kind, subject, detail FROM service_timeline
    WHERE service = $service AND coalesce(env = $env, true) AND happened_at <= $now
    ORDER BY happened_at DESC, kind, subject
"""
_SUSPECTS = {
    "rollout/failing": "Workloads whose pods are failing",
    "probes/wedged-pod": "Containers stuck starting",
    "probes/startup-budget-tight": "Startup budgets that are too tight",
    "drift/workload": "Workloads that differ from git",
    "drift/stale-pods": "Workloads that run stale pods",
}


class Incident:
    """Narrows `study` to the service's environment. With no service named, takes the worst finding's."""

    def __init__(self, study: Study, service: str | None, hours: float) -> None:
        self._study = study
        self._shown: set[str] = set()
        listed = study.platform.sql(
            "SELECT env, service FROM services WHERE $env IS NULL OR env = $env"
            " ORDER BY coalesce(len(workloads), 0) = 0, env, service",
            env=study.env,
        ).rows()
        known, names = set(listed), [name for _, name in listed]
        if service and listed and service not in names:
            raise UsageError(f"there is no service `{service}`", suggestion(service, names))
        worst = [(each.env, each.service) for found in findings(study.results()) for each in found.results]
        # A pod in trouble now says more about an incident than a fault that has stood for months.
        now_failing = study.results("rollout/failing", "probes/wedged-pod")
        wedged = [(r.env, r.service) for r in now_failing if r.verdict == "fail"]
        fitting = [
            pair for pair in (*wedged, *worst, *listed) if pair in known and service in (None, pair[1])
        ]
        env, self.service = fitting[0] if fitting else (study.env, service)
        study.narrow(env)
        self.subject = {"service": self.service}
        now = study.until
        with study.witness() as later:
            self._events = later.sql(_EVENTS, env=env, service=self.service, now=now).to_dicts()
            self._spans = watched(later.db, env, self.service)
        since = now - timedelta(hours=hours)
        self._recent = [
            event for event in self._events if (event["ended_at"] or event["happened_at"]) >= since
        ]
        self._in_window = account([event["kind"] for event in self._recent], self._spans, since, now)
        self._name = markdown(" in ".join(filter(None, [self.service, env]))) if fitting else None
        study.say(f"Looking at **{self._name}**." if self._name else "No service was seen.")

    def worst(self) -> None:
        self._study.worst(*_SUSPECTS, service=self.service)

    def timeline(self) -> None:
        from trueup.reports.boot_charts import timeline_chart

        if not self._study.has("cluster"):
            return
        if self._events:
            self._study.draw(timeline_chart(self._events, self._spans))
        rows = [(each["happened_at"], each["kind"], each["subject"], each["detail"]) for each in self._recent]
        if rows:
            self._study.table(["when (UTC)", "what", "subject", "detail"], rows)
        self._study.say(self._in_window)

    def findings(self, *checks: str) -> None:
        self._shown.update(result.id for result in self._study.results(*checks, service=self.service))
        self._study.findings(*checks, service=self.service)

    def other_findings(self) -> None:
        """Show what no earlier call of `findings` did."""
        results = self._study.results(service=self.service)
        self._study.show_findings([result for result in results if result.id not in self._shown])

    def conclude(self) -> None:
        if not self._name:
            self._study.say("**No conclusion: no service was seen.**")
            self._study.has("cluster")
            return
        said = f"**{self._name}.** {self._in_window}"
        if changes := [
            event for event in self._events if event["kind"] in ("rollout", "rollback", "config change")
        ]:
            last = changes[0]
            what = markdown(f"{last['subject']}: {last['detail']}")
            when = to_the_minute(last["happened_at"])
            said += f"\n\nThe last change seen is a {last['kind']} at {when} ({what})."
        self._study.say(said)
        self._study.conclude(service=self.service, answers=_SUSPECTS)
