"""A remote in S3. An object is written by one conditional request, so it is whole or absent."""

import base64
import hashlib
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import boto3
from botocore import exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError

from trueup.disk import sha256
from trueup.errors import StoreError, UsageError
from trueup.fleet.files import RefusedError
from trueup.store.folder import Snapshot, is_snapshot_id

_ATTEMPTS = 4
_SIGN_IN = "Sign in, or set AWS_PROFILE; then try `aws sts get-caller-identity`."


class Bucket:
    def __init__(self, address: str) -> None:
        self._bucket, _, prefix = address[len("s3://") :].partition("/")
        if not re.fullmatch(r"[\w.-]{3,255}", self._bucket, re.ASCII) or "@" in prefix.partition("/")[0]:
            remedy = "Give s3://BUCKET/PREFIX. Credentials come from AWS's usual variables and files."
            raise UsageError("that address names no bucket", remedy)
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.name = f"s3://{self._bucket}/{self._prefix}".rstrip("/")
        self._etags: dict[str, str] = {}
        retries: Any = {"mode": "standard", "total_max_attempts": _ATTEMPTS}
        with self._worded("s3:ListBucket"):
            config = Config(connect_timeout=10, read_timeout=60, retries=retries)
            self._client: Any = boto3.Session().client("s3", config=config)

    def ids(self, suffix: str = ".duckdb") -> set[str]:
        if not self._etags:
            self._list()
        return set(
            filter(is_snapshot_id, (key.removesuffix(suffix) for key in self._etags if key.endswith(suffix)))
        )

    def _list(self) -> None:
        with self._worded("s3:ListBucket"):
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"):
                # A page that does not say whether it is the last, such as a proxy's own, is no empty listing.
                if "IsTruncated" not in page:
                    raise ResponseParserError
                for entry in page.get("Contents", ()):
                    self._etags[entry["Key"].removeprefix(self._prefix)] = entry.get("ETag", "").strip('"')

    def holds(self, snapshot: Snapshot) -> bool:
        # Most buckets list each object's MD5, which saves a request for every snapshot on every run.
        with snapshot.path.open("rb") as file:
            md5 = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        if md5.hexdigest() == self._etags.get(snapshot.path.name):
            return True
        with self._worded("s3:GetObject", snapshot.id):
            theirs = self._client.head_object(**self._object(snapshot))["Metadata"].get("sha256")
            if theirs is None:
                with closing(self._client.get_object(**self._object(snapshot))["Body"]) as body:
                    digest = hashlib.sha256()
                    for chunk in body.iter_chunks(2**20):
                        digest.update(chunk)
                theirs = digest.hexdigest()
        return bool(theirs == sha256(snapshot.path))

    def add(self, snapshot: Snapshot) -> bool:
        digest = sha256(snapshot.path)
        request = self._object(snapshot) | {
            "IfNoneMatch": "*",
            "ChecksumSHA256": base64.b64encode(bytes.fromhex(digest)).decode(),
            "Metadata": {"sha256": digest},
        }
        for attempt in range(_ATTEMPTS):
            with snapshot.path.open("rb") as file, self._worded("s3:PutObject"):
                try:
                    self._client.put_object(Body=file, **request)
                    return True
                except exceptions.ClientError as error:
                    if _code(error) == "PreconditionFailed":
                        return False
                    if _code(error) != "ConditionalRequestConflict":
                        raise
            # Another write of this key is under way, and may yet fail.
            time.sleep(0.1 * 2**attempt)
        raise RefusedError(f"another writer is busy with {snapshot.id} in {self.name}", "Push again.")

    def fetch(self, snapshot: Snapshot, into: Path) -> str | None:
        with into.open("wb") as file, self._worded("s3:GetObject", snapshot.id):
            answer = self._client.get_object(**self._object(snapshot))
            with closing(answer["Body"]) as body:
                shutil.copyfileobj(body, file)
        digest: str | None = answer["Metadata"].get("sha256")
        return digest

    def _object(self, snapshot: Snapshot) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": f"{self._prefix}{snapshot.path.name}"}

    @contextmanager
    def _worded(self, action: str, snapshot_id: str | None = None) -> Iterator[None]:
        """Never quote an error's own text: it may hold a signed request, or a credential helper's output."""
        failed = f"{action} on {self.name} failed"
        try:
            yield
        except exceptions.ClientError as error:
            code = _code(error)
            if snapshot_id and code in ("NoSuchKey", "404", "InvalidObjectState"):
                message = f"{snapshot_id} was deleted from {self.name}, or archived ({code})"
                raise RefusedError(message, "Restore it, or leave it out with --since.") from None
            raise StoreError(f"{failed} ({code})", _remedy(code, action)) from None
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
            raise StoreError(f"no AWS credentials were found for {self.name}", _SIGN_IN) from None
        except exceptions.ProfileNotFound as error:
            raise StoreError(str(error), "See `aws configure list-profiles`.") from None
        except (exceptions.BotoCoreError, ResponseParserError, KeyError, ValueError) as error:
            remedy = "Check the network, your sign-in and AWS_ENDPOINT_URL, then run it again."
            raise StoreError(f"{failed} ({type(error).__name__})", remedy) from None


def _code(error: Any) -> str:
    return str(error.response.get("Error", {}).get("Code"))[:60]


def _remedy(code: str, action: str) -> str:
    if code in ("AccessDenied", "403"):
        return f"Grant the permission {action}, and the use of the bucket's KMS key if it has one."
    if code == "NoSuchBucket":
        return "Check its name, or create it."
    if code == "NotImplemented":
        return "The server must support conditional writes (If-None-Match) and SHA-256 checksums."
    if any(word in code for word in ("Token", "AccessKey", "Signature")):
        return _SIGN_IN
    return "Run it again; what was copied is whole."
