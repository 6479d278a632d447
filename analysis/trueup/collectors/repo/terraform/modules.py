"""Work out each queue's dead-letter policy from the blocks of one Terraform module."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from trueup.measures.delivery.dead_letters import is_dead_letter
from trueup.parsers.hcl import Block, Value
from trueup.tables.streams import Broker, Redrive

_QUEUE, ATTACHMENT = "aws_sqs_queue", "aws_sqs_queue_redrive_policy"
_SUBSCRIPTION = "google_pubsub_subscription"
_SQS_MODULE, _PUBSUB_MODULE = "terraform-aws-modules/sqs", "terraform-google-modules/pubsub"
WANTED = re.compile(f"{_QUEUE}|{_SUBSCRIPTION}|{_SQS_MODULE}|{_PUBSUB_MODULE}".encode())
_ADDRESS = re.compile(r"(?<![\w.])(?:aws_sqs_queue|google_pubsub_topic|module)\.[\w-]+")
_LOCAL = re.compile(r"local\.([\w-]+)")
# In `jsonencode({...})`, a heredoc or an escaped string.
_TARGET = re.compile(r"""deadLetterTargetArn\\?"?\s*[=:]\s*\\?"?(?:\$\{)?([^\s,}\\]+)""")
_ATTEMPTS = re.compile(r"""maxReceiveCount\\?"?\s*[=:]\s*\\?"?(?:\$\{)?([\w.-]+)""")
_UNCONDITIONAL = re.compile(r'\s*(?:jsonencode\(\s*\{|<<|"?\{)')
_DEFAULT_ATTEMPTS = Value(0, "5", is_literal=True)
_EMPTY = ("", "null")


@dataclass
class Policy:
    policy: Redrive
    dead_letter: str | None = None
    max_attempts: int | None = None
    doubt: str | None = None


def computed(name: str) -> Policy:
    return Policy("unknown", doubt=f"`{name}` is computed, and Terraform is not evaluated")


@dataclass
class Module:
    """The files of one folder, which Terraform reads as one."""

    blocks: list[tuple[str, Block]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._locals = {
            name: value for block in self.of("locals") for name, value in block.attributes.items()
        }
        self._parked = {address for _, block in self.blocks for address in self._targets(block)}
        self.exported = {
            address for block in self.of("output") for address in self._addresses(block, "value")
        }
        self._attached: dict[str, Block] = {}
        # Whether it attaches a policy to a queue that cannot be told from the text.
        self.attaches_elsewhere = False
        for block in self.of("resource"):
            if block.labels[:1] == (ATTACHMENT,):
                queues = [one for one in self._addresses(block, "queue_url") if one.startswith(_QUEUE)]
                self._attached |= dict.fromkeys(queues, block)
                self.attaches_elsewhere |= not queues

    def of(self, kind: str) -> Iterator[Block]:
        return (block for _, block in self.blocks if block.type == kind)

    def policies(self, block: Block) -> Iterator[tuple[Broker, str, Policy]]:
        if block.type not in ("resource", "module") or self._text(block.attributes.get("count")) == "0":
            return
        address = ".".join(block.labels if block.type == "resource" else ("module", *block.labels))
        source = self._text(block.attributes.get("source")) if block.type == "module" else ""
        names = (*block.labels[-1:], self._text(block.attributes.get("name")))
        # Dead letters need no dead-letter queue of their own.
        is_parked = any(map(is_dead_letter, names)) or not self._parked.isdisjoint(
            (address, *self._addresses(block, "topic"))
        )
        found: list[tuple[Broker, str, Policy]] = []
        if address.startswith(f"{_QUEUE}."):
            found = [("sqs", address, self._sqs(self._attached.get(address, block)))]
        elif address.startswith(f"{_SUBSCRIPTION}."):
            found = [("pubsub", address, self._pubsub(block))]
        elif _SQS_MODULE in source and self._text(block.attributes.get("create")) != "false":
            found = [("sqs", address, self._sqs_module(block, address))]
        elif _PUBSUB_MODULE in source:
            found = [("pubsub", f"{address}.{name}", policy) for name, policy in self._pubsub_module(block)]
        yield from (each for each in found if not is_parked or each[2].policy == "present")

    def _sqs(self, block: Block) -> Policy:
        value = self._resolved(block.attributes.get("redrive_policy"))
        if value and "deadLetterTargetArn" in value.fields:
            target, attempts = value.fields["deadLetterTargetArn"], value.fields.get("maxReceiveCount")
            return Policy("present", _shown(self._text(target)), self._number(attempts))
        if (text := self._text(value)) in _EMPTY:
            return Policy("absent")
        if not _UNCONDITIONAL.match(text) or not (named := _TARGET.search(text)):
            return computed("redrive_policy")
        count = _ATTEMPTS.search(text)
        return Policy("present", _shown(named[1]), self._number(Value(0, count[1]) if count else None))

    def _sqs_module(self, block: Block, address: str) -> Policy:
        creates = self._text(block.attributes.get("create_dlq"))
        if creates in ("false", *_EMPTY):
            return self._sqs(block)
        if creates != "true":
            return computed("create_dlq")
        given = self._resolved(block.attributes.get("redrive_policy")) or Value(0)
        attempts = None if given.text else given.fields.get("maxReceiveCount", _DEFAULT_ATTEMPTS)
        return Policy("present", f"the dead-letter queue of {address}", self._number(attempts))

    def _pubsub(self, block: Block) -> Policy:
        for inner in block.blocks:
            if inner.type == "dead_letter_policy":
                return self._subscription(inner.attributes)
            if inner.type == "dynamic" and inner.labels == ("dead_letter_policy",):
                return computed("dead_letter_policy")
        return Policy("absent")

    def _pubsub_module(self, block: Block) -> Iterator[tuple[str, Policy]]:
        for key in ("pull_subscriptions", "push_subscriptions"):
            listed = self._resolved(block.attributes.get(key)) or Value(0)
            if listed.text not in _EMPTY:
                yield key, computed(key)
            for item in listed.items:
                name = self._text(item.fields.get("name")) or key
                if not is_dead_letter(name):
                    yield name, self._subscription(item.fields) if item.fields else computed(key)

    def _subscription(self, settings: dict[str, Value]) -> Policy:
        if (topic := self._text(settings.get("dead_letter_topic"))) in _EMPTY:
            return Policy("absent")
        if topic.startswith(("var.", "each.", "try(", "lookup(")) or "?" in topic:
            return computed("dead_letter_topic")
        attempts = self._number(settings.get("max_delivery_attempts", _DEFAULT_ATTEMPTS))
        return Policy("present", _shown(topic), 5 if attempts == 0 else attempts)

    def _targets(self, block: Block, parks: bool = False) -> Iterator[str]:
        """What it names as a place for failures. Lambda, SNS and EventBridge have such settings too."""
        for name, value in block.attributes.items():
            if parks or name == "redrive_policy" or is_dead_letter(name):
                resolved = self._resolved(value) or value
                for each in (resolved, *resolved.fields.values()):
                    yield from _ADDRESS.findall(each.text)
        for inner in block.blocks:
            name = "_".join((inner.type, *inner.labels))
            yield from self._targets(inner, parks or name.endswith("on_failure") or is_dead_letter(name))

    def _addresses(self, block: Block, name: str) -> list[str]:
        text = self._text(block.attributes.get(name))
        return _ADDRESS.findall(
            self._text(block.attributes.get("for_each")) if "each.value" in text else text
        )

    def _resolved(self, value: Value | None) -> Value | None:
        """Follow a local. A variable's default is not followed, since any caller may replace it."""
        local = value and _LOCAL.fullmatch(value.text)
        return self._locals.get(local[1], value) if local else value

    def _text(self, value: Value | None) -> str:
        return (self._resolved(value) or Value(0)).text

    def _number(self, value: Value | None) -> int | None:
        return int(text) if re.fullmatch(r"[0-9]{1,9}", text := self._text(value)) else None


def _shown(target: str) -> str:
    return re.sub(r"\.(?:arn|id)$", "", target.rstrip('"'))[:200]
