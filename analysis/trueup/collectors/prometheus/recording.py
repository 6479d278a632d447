"""Replay a real server's recorded answers, for the demo."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from trueup.collectors.prometheus.failures import NotServed
from trueup.collectors.prometheus.session import ApiSession
from trueup.config.prometheus_address import Address
from trueup.errors import SourceError

_REMEDY = "Record it again with `python -m tests.lab.record_prometheus`."


def _key(path: str, params: dict[str, Any]) -> str:
    return json.dumps([path, params], sort_keys=True)


class Replay(ApiSession):
    def __init__(self, recording: Path) -> None:
        super().__init__(Address("recording:"), timeout_s=0)
        try:
            recorded = json.loads(recording.read_bytes())
            self.captured_at = datetime.fromisoformat(recorded["captured_at"])
            self._answers: dict[str, dict[str, Any]] = {
                _key(exchange["path"], exchange["params"]): exchange["answer"]
                for exchange in recorded["exchanges"]
            }
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise SourceError(f"Cannot read the recording {recording}: {error}", _REMEDY) from None

    def fetch(self, path: str, params: dict[str, Any]) -> dict[str, Any]:
        if (key := _key(path, params)) not in self._answers:
            raise NotServed("the recording does not hold this request", _REMEDY)
        return self._answers[key]
