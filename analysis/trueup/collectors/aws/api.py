"""Ask AWS, with bounded waits, and word its refusals."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError

from trueup.config.aws import AwsSettings
from trueup.errors import SourceError

ATTEMPTS = 3
MAX_PAGES = 1000
_DENIED = ("AccessDenied", "UnauthorizedOperation", "NotAuthorized", "403")
_THROTTLED = ("Throttl", "RequestLimitExceeded", "TooManyRequests", "429")
_REJECTED = ("Expired", "InvalidClientTokenId", "UnrecognizedClient", "AuthFailure", "Signature")
_SIGN_IN = "Sign in, or set `profile` in the environment's `aws` table."


class Api:
    def __init__(self, settings: AwsSettings, timeout_s: float) -> None:
        self._config = Config(
            connect_timeout=min(timeout_s, 10),
            read_timeout=timeout_s,
            retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
        )
        # A client may be shared by threads, but a session may not.
        self._lock = threading.Lock()
        self._clients: dict[tuple[str, str], Any] = {}
        self._credentials: dict[str, str] = {}
        with _worded("sts", "get_caller_identity"):
            self._session: Any = boto3.Session(profile_name=settings.profile)
        if settings.role_arn:
            role = {"RoleArn": settings.role_arn, "RoleSessionName": "trueup"}
            granted = self.call("sts", settings.regions[0], "assume_role", **role)["Credentials"]
            self._credentials = {
                "aws_access_key_id": granted["AccessKeyId"],
                "aws_secret_access_key": granted["SecretAccessKey"],
                "aws_session_token": granted["SessionToken"],
            }
            self._clients.clear()

    def call(self, service: str, region: str, operation: str, **arguments: Any) -> Any:
        with _worded(service, operation):
            return getattr(self._client(service, region), operation)(**arguments)

    def items(self, service: str, region: str, operation: str, key: str) -> list[Any]:
        """Return the whole listing, or raise."""
        found = []
        with _worded(service, operation):
            pages = self._client(service, region).get_paginator(operation).paginate()
            for number, page in enumerate(pages):
                if number == MAX_PAGES:
                    raise SourceError(f"{_action(service, operation)} did not end within {MAX_PAGES:,} pages")
                # A page without the list, such as a proxy's own, is not an empty list.
                found += page[key]
        return found

    def _client(self, service: str, region: str) -> Any:
        with self._lock:
            if (service, region) not in self._clients:
                self._clients[service, region] = self._session.client(
                    service, region_name=region, config=self._config, **self._credentials
                )
            return self._clients[service, region]


def _action(service: str, operation: str) -> str:
    return f"{service}:{operation.title().replace('_', '').replace('Db', 'DB')}"


@contextmanager
def _worded(service: str, operation: str) -> Iterator[None]:
    """Never quote an error's own text: it may hold a signed request, or a credential helper's output."""
    action = _action(service, operation)
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(action, str(error.response.get("Error", {}).get("Code"))[:60]) from None
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
        raise SourceError("no AWS credentials were found", _SIGN_IN) from None
    except exceptions.ProfileNotFound as error:
        raise SourceError(str(error), "See `aws configure list-profiles`.") from None
    except (exceptions.ConnectTimeoutError, exceptions.ReadTimeoutError):
        raise SourceError(f"{action} timed out", "Check the network, or raise --timeout.") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        remedy = "Check the network, the region's name and AWS_ENDPOINT_URL."
        raise SourceError(f"{action} could not reach AWS ({type(error).__name__})", remedy) from None
    except exceptions.BotoCoreError as error:
        remedy = "Sign in again, and try `aws sts get-caller-identity`."
        raise SourceError(f"{action} failed ({type(error).__name__})", remedy) from None
    except (ResponseParserError, KeyError, ValueError):
        remedy = "Check AWS_ENDPOINT_URL and any proxy."
        raise SourceError(f"{action} got no answer in the form of AWS's", remedy) from None


def _refusal(action: str, code: str) -> SourceError:
    if any(word in code for word in _DENIED):
        return SourceError(f"{action} was denied ({code})", f"Grant the permission {action}.")
    if any(word in code for word in _THROTTLED):
        return SourceError(f"{action} was throttled {ATTEMPTS} times ({code})", "Collect again later.")
    if any(word in code for word in _REJECTED):
        remedy = "Sign in again, and check that the account has enabled the region."
        return SourceError(f"{action} rejected the credentials ({code})", remedy)
    return SourceError(f"{action} failed ({code})", "Collect again later.")
