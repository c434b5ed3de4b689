"""Reach the brokers, or say in one sentence why not."""

import asyncio
import logging
import ssl
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.client import AIOKafkaClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.protocol.metadata import MetadataRequest

from hasoc_infer import HasocError
from worker.settings import KafkaSettings

log = logging.getLogger(__name__)

_ATTEMPT_S = 5
_LARGEST_REQUEST = 64 * 2**20
_REFUSED_LOGIN = (
    errors.AuthenticationFailedError,
    errors.SaslAuthenticationFailed,
    errors.UnsupportedSaslMechanismError,
    errors.IllegalSaslStateError,
)


class Cluster:
    def __init__(self, settings: KafkaSettings) -> None:
        self.settings = settings
        context = _tls_context(settings)
        protocol = "SSL" if context else "PLAINTEXT"
        self._security: dict[str, Any] = {
            "client_id": "hasoc",
            "security_protocol": f"SASL_{protocol}" if settings.sasl_username else protocol,
            "ssl_context": context,
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_username,
            "sasl_plain_password": settings.password,
        }
        self.client_options = {"bootstrap_servers": settings.brokers.split(","), **self._security}

    def producer(self, **options: Any) -> AIOKafkaProducer:
        """The broker, not the client, decides which record is too large."""
        return AIOKafkaProducer(
            **self.client_options,
            enable_idempotence=True,
            max_request_size=_LARGEST_REQUEST,
            **options,
        )

    def consumer(self, **options: Any) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(
            **self.client_options,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            # A broker serves one fetch at a time, so a long wait on an idle partition would hold up
            # a busy one.
            fetch_max_wait_ms=100,
            fetch_max_bytes=8 * 2**20,
            **options,
        )

    @asynccontextmanager
    async def reader(self, topic: str) -> AsyncIterator[AIOKafkaConsumer]:
        """A consumer outside any group, with every partition of `topic` assigned."""
        partitions = (await self.check([topic]))[topic]
        async with self.consumer() as consumer:
            consumer.assign(partitions)
            yield consumer

    async def check(
        self, topics: Iterable[str], patience_s: float = 0
    ) -> dict[str, list[TopicPartition]]:
        """Wait for a broker, log in, and find the partitions of each topic."""
        await self._wait_for_broker(patience_s)
        client = AIOKafkaClient(**self.client_options)
        try:
            await client.bootstrap()
            return {topic: await _partitions(client, topic) for topic in topics}
        finally:
            await client.close()

    async def _wait_for_broker(self, patience_s: float) -> None:
        deadline = time.monotonic() + patience_s
        while problem := await self._knock():
            if time.monotonic() >= deadline:
                raise HasocError(f"No broker answers at {self.settings.brokers}: {problem}.")
            log.warning("Waiting for a broker at %s: %s.", self.settings.brokers, problem)
            await asyncio.sleep(min(2, patience_s))

    async def _knock(self) -> str | None:
        """What keeps us out, if waiting may cure it. aiokafka's own start hides the cause."""
        problem = None
        for host, port, _ in collect_hosts(self.settings.brokers.split(",")):
            try:
                async with asyncio.timeout(_ATTEMPT_S):
                    with closing(await create_conn(host, port, **self._security)) as connection:
                        await connection.send(MetadataRequest([]))
                return None
            except ssl.SSLCertVerificationError as error:
                raise HasocError(
                    f"The certificate of {host}:{port} is not trusted ({error.verify_message}); "
                    "see HASOC_TLS_CA_FILE."
                ) from None
            except _REFUSED_LOGIN as error:
                raise HasocError(
                    f"{host}:{port} refused the {self.settings.sasl_mechanism} login of "
                    f"{self.settings.sasl_username} ({type(error).__name__})."
                ) from None
            except (errors.KafkaError, ssl.SSLError, ConnectionResetError):
                problem = "it hung up, so check the TLS and SASL settings"
            except OSError as error:
                problem = type(error).__name__
        return problem


def in_words(error: errors.KafkaError) -> HasocError:
    if isinstance(error, errors.InvalidSessionTimeoutError):
        return HasocError("The brokers do not allow this HASOC_SESSION_TIMEOUT_S; try 6 to 1800.")
    return HasocError(f"Kafka answered with an error ({error}).")


async def _partitions(client: AIOKafkaClient, topic: str) -> list[TopicPartition]:
    """Asking is enough to create a topic where the brokers do that by themselves."""
    deadline = time.monotonic() + _ATTEMPT_S
    await client.add_topic(topic)
    while not (numbers := client.cluster.partitions_for_topic(topic)):
        if topic in client.cluster.unauthorized_topics:
            raise HasocError(f"This login may not use the topic {topic}.")
        if time.monotonic() > deadline:
            if not await client.force_metadata_update():
                raise HasocError("The brokers cannot be reached at the addresses they advertise.")
            raise HasocError(f"The topic {topic} does not exist; create it first.")
        await asyncio.sleep(0.1)
        await client.force_metadata_update()
    return [TopicPartition(topic, number) for number in sorted(numbers)]


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    implied = settings.tls_ca_file or settings.tls_cert_file or settings.sasl_username
    if not (implied if settings.tls is None else settings.tls):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca_file)
        if settings.tls_cert_file:
            context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password="")
    except OSError as error:
        raise HasocError(f"The HASOC_TLS_* files are not usable PEM files ({error}).") from None
    return context
