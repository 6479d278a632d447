"""Confirm the account, then list each service in each declared region."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from trueup.collectors.aws.listings import Listed, connect, list_service
from trueup.collectors.aws.ownership import ownership
from trueup.collectors.aws.queues import read_queues
from trueup.collectors.runtime.harvest import Harvest
from trueup.config.aws import AwsSettings
from trueup.config.sources import AwsSpec
from trueup.errors import SourceError
from trueup.measures.environments.aws import inventory
from trueup.tables.aws import AwsAccount, AwsResource, Service
from trueup.tables.sources import Coverage, Unread

MAX_LISTINGS_AT_ONCE = 8
_NODE_TAGS = ("kubernetes.io/cluster/", "k8s.io/", "KubernetesCluster", "sigs.k8s.io/cluster-api")


def collect_aws(spec: AwsSpec, out: Harvest) -> None:
    settings, regions = spec.settings, list(dict.fromkeys(spec.settings.regions))
    out.progress("confirming the account")
    api = connect(spec)
    account = api.call("sts", regions[0], "get_caller_identity").get("Account")
    if account != settings.account:
        raise SourceError(
            f"the credentials belong to account {account}, not to {settings.account}",
            f"Set `profile` or `role_arn` in the `aws` table of [env.{spec.env}].",
        )
    with_tags = any(each.tags for each in (settings, *spec.neighbours.values()))
    scopes = [(service, region) for region in regions for service in get_args(Service)]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(MAX_LISTINGS_AT_ONCE) as pool:
        listings = [pool.submit(list, list_service(api, *scope, with_tags)) for scope in scopes]
        for (service, region), listing in zip(scopes, listings, strict=True):
            out.progress(f"listing {service} in {region}")
            try:
                found = [_resource(spec, service, region, listed) for listed in listing.result()]
            except SourceError as error:
                out.add(Unread(env=spec.env, path=f"{service} in {region}", reason=str(error), gap=True))
                continue
            out.extend([*found, Coverage(env=spec.env, kind=service, namespace=region, items=len(found))])
            counts[service] += len(found)
    if not counts:
        raise SourceError(f"nothing could be listed: {out.gaps[0].reason}")
    for region in regions:
        out.progress(f"listing sqs in {region}")
        out.extend(read_queues(api, spec, region, out.captured_at))
    out.add(
        AwsAccount(
            env=spec.env,
            account=account,
            regions=regions,
            profile=settings.profile,
            selector=_selector(settings),
        )
    )
    out.summary = inventory(counts)


def _resource(spec: AwsSpec, service: Service, region: str, listed: Listed) -> AwsResource:
    owned, tags = ownership(spec, service, region, listed), listed.tags or {}
    return AwsResource(
        env=spec.env,
        account=spec.settings.account,
        region=region,
        service=service,
        name=listed.name,
        state=listed.state,
        owners=owned.owners,
        basis=owned.basis,
        doubtful=owned.doubtful,
        kubernetes_node=service == "ec2"
        and any(key.startswith(_NODE_TAGS) for key in tags)
        and not any(key.startswith(("eks:", "aws:eks:")) for key in tags),
    )


def _selector(settings: AwsSettings) -> str | None:
    named = [f"named {' or '.join(settings.cluster)}"] * bool(settings.cluster)
    tagged = [f"tagged {key}={value}" for key, value in settings.tags.items()]
    return " and ".join(named + tagged) or None
