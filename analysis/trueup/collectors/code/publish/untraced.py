"""Signs of publishing that could not be followed. Each makes its service's count a lower bound."""

import re
from collections.abc import Iterator

from trueup.collectors.code.ir import Expr
from trueup.collectors.code.program import Program
from trueup.collectors.code.resolve import Resolver
from trueup.collectors.code.services import Service
from trueup.collectors.code.syntax import SourceFile
from trueup.config.code import Sink

UNTRACED = Sink(
    system="a call that could not be followed",
    kind="unresolved",
    methods=("*",),
    topic=("eventType", "topic"),
)
_CLIENTS = (
    "kafka", "amqp", "rabbitmq", "nats", "pulsar", "servicebus", "service-bus", "eventhub", "eventbridge",
    "pubsub", "services.sns", "services.sqs", "client-sns", "client-sqs", "service/sns", "service/sqs",
    "masstransit", "kombu", "pika", "wolverine", "nservicebus", "rebus", "hmpps.sqs",
)  # fmt: skip
_IMPORT = re.compile(
    r"""(?im)^[ \t]*(?:import\b|using\b|from\b|\} from\b|(?:\w+ )?"|.{0,80}\brequire\()"""
    rf".{{0,200}}\b(?:{'|'.join(map(re.escape, _CLIENTS))})"
)
_SENDER = re.compile(
    r"\b(?:KafkaProducer|KafkaTemplate|RabbitTemplate|JmsTemplate|StreamBridge|KafkaStreams|AIOKafkaProducer|IProducer"
    r"|ServiceBusSender|IPublishEndpoint|IMessageSession|IMessageBus|SyncProducer|AsyncProducer|NewProducer"
    r"|PublisherClient|PublishRequest|PublishCommand|SendMessageRequest|SendMessageCommand)\b|\.producer\("
)
_SENDS = ("send", "Send", "SendAsync", "sendMessage", "send_message", "send_batch", "sendBatch")
_METHODS = ("publish*", "Publish*", "produce", "Produce", "ProduceAsync")
# In-process events, and words that only begin alike.
_NOT_A_SEND = re.compile(
    r"(?i)publish(?:ers?|ed\w*|ing\w*|on|_?(?:date|time|at|request|response|command|input|result))|Publish\w*(?:Command|Request)"
)
_IN_PROCESS = re.compile(
    r"(?i)applicationeventpublisher|applicationcontext|mediator|^IPublisher$|sink|subject|flux|mono|guava|availabilitychange"
)


def broker_users(program: Program) -> dict[Service, list[SourceFile]]:
    """The files of each service that import a broker's client."""
    found: dict[Service, list[SourceFile]] = {}
    for file in sorted(
        {file for clue in _CLIENTS for file in program.holding(clue)}, key=lambda one: one.path
    ):
        if _IMPORT.search(file.text):
            found.setdefault(file.service, []).append(file)
    return found


def publisher_like_calls(program: Program, known: set[Expr], ignored: set[Expr]) -> Iterator[Expr]:
    """Calls into a library that the catalogue lacks, in a file that uses a broker."""
    resolver = program.shared(Resolver)
    files = {file for some in program.shared(broker_users).values() for file in some}
    for method in program.words_like(_METHODS):
        for file in () if _NOT_A_SEND.fullmatch(method) else files.intersection(program.mentioning(method)):
            for call in file.syntax.calls_named(method):
                callee = resolver.value(call.target)
                if call in known or callee.functions or not (call.receiver and call.parts):
                    continue
                # A tracer or a factory may hide what a producer is.
                is_foreign = not (
                    call in ignored
                    or resolver.value(call.receiver).is_ours
                    or any(map(_IN_PROCESS.search, callee.names))
                )
                if is_foreign or call.receiver.name.lower().endswith("producer"):
                    yield call


def sends_beside_a_producer(program: Program, known: set[Expr]) -> Iterator[Expr]:
    """Sends on a field whose type is not known, in a file that makes a producer."""
    resolver = program.shared(Resolver)
    for file in (
        file for some in program.shared(broker_users).values() for file in some if _SENDER.search(file.text)
    ):
        for call in (call for method in _SENDS for call in file.syntax.calls_named(method)):
            receiver = resolver.value(call.receiver)
            is_field = call.receiver and call.receiver.kind == "member" and call.parts
            if (
                is_field
                and call not in known
                and not (
                    receiver.is_ours
                    or receiver.library
                    or (receiver.names[:1] and receiver.names[0][0].isupper())
                )
            ):
                yield call


def unused_senders(program: Program, publishing: set[Service]) -> Iterator[tuple[SourceFile, int, str]]:
    """For each service that has a producer and no call that was followed to one, where it is named."""
    for service, files in program.shared(broker_users).items():
        named = (
            (file, found)
            for file in files
            if service not in publishing
            for found in _SENDER.finditer(file.text)
        )
        # The last mention is a use, where the first is an import.
        if mentions := list(named):
            file, found = mentions[-1]
            yield file, file.text.count("\n", 0, found.start()) + 1, found[0].strip(".(")
