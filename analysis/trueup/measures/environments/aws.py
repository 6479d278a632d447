"""What an AWS account holds, in words."""

from collections.abc import Mapping

NOUNS = {
    "eks": "EKS cluster",
    "rds": "RDS database",
    "ec2": "EC2 instance",
    "elasticache": "ElastiCache cluster",
}


def inventory(counts: Mapping[str, int]) -> str:
    """Name only the services in `counts`, so that one that was not listed is never said to be empty."""
    return ", ".join(
        f"{counts[service] or 'no'} {noun}{'s' * (counts[service] > 1)}"
        for service, noun in NOUNS.items()
        if service in counts
    )
