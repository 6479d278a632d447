"""Read the secrets that the settings name, and put them on each request."""

import base64
import os
import ssl
from collections.abc import Callable

from requests import PreparedRequest

from trueup.config.prometheus import PrometheusSettings, Secret, SigV4
from trueup.config.prometheus_address import Address
from trueup.decoding import text_with_lf
from trueup.errors import SourceError


class Credentials:
    def __init__(self, settings: PrometheusSettings, address: Address) -> None:
        self.secrets = address.secrets
        self.headers = settings.plain_headers
        for name, secret in settings.secret_headers.items():
            self.headers[name] = self._for_header(secret, f"the header {name}")
        if settings.bearer:
            token = self._for_header(settings.bearer, "the bearer token").removeprefix("Bearer ")
            self.headers["Authorization"] = f"Bearer {token}"
        elif settings.password:
            self._log_in(settings.username or "", self._read(settings.password, "the password"))
        elif address.login:
            self._log_in(*address.login)
        signing = settings.signing
        self._sign = _signer(signing, self.secrets) if signing else None
        _check_certificates(settings)

    @property
    def signs_in(self) -> bool:
        return bool(self._sign) or "authorization" in map(str.lower, self.headers)

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        request.headers.update(self.headers)
        if self._sign:
            self._sign(request)
        return request

    def _log_in(self, user: str, password: str) -> None:
        encoded = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
        self.secrets.append(encoded)
        self.headers["Authorization"] = f"Basic {encoded}"

    def _for_header(self, secret: Secret, what: str) -> str:
        value = self._read(secret, what)
        if not (value.isascii() and value.isprintable()):
            raise SourceError(
                f"Cannot send {what}: it is not one line of ASCII", "Keep only the value there."
            )
        self.secrets += value.split()[1:]
        return value

    def _read(self, secret: Secret, what: str) -> str:
        remedy = "Put the secret there, or name another place."
        try:
            value = (
                text_with_lf(secret.file.read_bytes(), "strict")
                if secret.file
                else os.getenv(secret.env or "", "")
            )
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", "it is not UTF-8")
            raise SourceError(f"Cannot read {what} from {secret.file}: {why}", remedy) from None
        if not value.strip():
            # The name is not repeated: a shell may have put the secret itself in its place.
            place = secret.file or "the environment variable named for it"
            raise SourceError(f"Cannot read {what}: {place} is empty or not set", remedy)
        self.secrets.append(value.strip())
        return value.strip()


def _check_certificates(settings: PrometheusSettings) -> None:
    context, path = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), str(settings.ca)
    try:
        if settings.ca:
            context.load_verify_locations(settings.ca)
        if settings.cert:
            path = f"{settings.cert} with its key"
            # With no password given, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(settings.cert, settings.key, password="")
    except OSError as error:
        remedy = "Name PEM files; the key must be unencrypted and belong to the certificate."
        raise SourceError(f"Cannot use the certificate {path}: {error.strerror}", remedy) from None


def _signer(settings: SigV4, secrets: list[str]) -> Callable[[PreparedRequest], None]:
    import boto3
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError

    remedy = "Log in until `aws sts get-caller-identity` works, or set sigv4.profile."
    try:
        aws = boto3.Session(profile_name=settings.profile, region_name=settings.region)
        found = aws.get_credentials()
    except (BotoCoreError, ClientError) as error:
        raise SourceError(f"Cannot get AWS credentials: {error}", remedy) from None
    if not found:
        raise SourceError("There are no AWS credentials to sign requests with", remedy)
    if not aws.region_name:
        raise SourceError("There is no AWS region to sign requests for", "Set sigv4.region.")

    def sign(request: PreparedRequest) -> None:
        try:
            keys = found.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            raise SourceError(f"cannot get AWS credentials: {error}", remedy) from None
        secrets.extend(one for one in (keys.secret_key, keys.token) if one and one not in secrets)
        signed = AWSRequest(request.method, request.url, data=request.body)
        SigV4Auth(keys, "aps", aws.region_name).add_auth(signed)
        request.headers.update(signed.headers.items())

    return sign
