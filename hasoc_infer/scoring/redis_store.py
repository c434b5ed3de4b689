"""Vectors shared between workers. Redis may be slow, down or wrong: each of these is a miss."""

import hashlib
import logging
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from hasoc_infer.errors import HasocError

log = logging.getLogger(__name__)

EXPIRY_S = 7 * 24 * 3600
_DEADLINE_S = 0.1
_REST_S = 5.0
_CHECKSUM_BYTES = 8


class RedisStore:
    def __init__(self, url: str, namespace: str) -> None:
        self._namespace = namespace
        self._resting_until = 0.0
        # Calls run on a thread of their own so that one deadline covers DNS, TLS and the reply.
        self._thread = ThreadPoolExecutor(1, "redis")
        try:
            self._client = redis.Redis.from_url(
                url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 0)
            )
            self._client.ping()
        except (ValueError, TypeError) as error:
            raise HasocError("The Redis URL must look like redis://host:6379/0.") from error
        except redis.AuthenticationError as error:
            raise HasocError("Redis refused the login: check the password in its URL.") from error
        except redis.RedisError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise HasocError(
                    "Redis's certificate is not trusted: add ?ssl_ca_certs=FILE to its URL."
                ) from error
            self._rest(error)

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        """The intact values among `names`, in one round trip."""
        if self._is_resting():
            return {}
        keys = [self._key(name) for name in names]
        try:
            reply = self._thread.submit(self._client.mget, keys).result(_DEADLINE_S)
        except (redis.RedisError, OSError) as error:
            self._rest(error)
            return {}
        return {
            name: value[_CHECKSUM_BYTES:]
            for name, key, value in zip(names, keys, cast(list[bytes | None], reply), strict=True)
            if value and value == _seal(key, value[_CHECKSUM_BYTES:])
        }

    def write(self, values: Mapping[str, bytes]) -> None:
        """Store in the background: no batch waits for it."""
        if not self._is_resting():
            self._thread.submit(self._write, values)

    def _write(self, values: Mapping[str, bytes]) -> None:
        pipeline = self._client.pipeline(transaction=False)
        for name, value in values.items():
            key = self._key(name)
            pipeline.set(key, _seal(key, value), ex=EXPIRY_S)
        try:
            pipeline.execute()
        except redis.RedisError as error:
            self._rest(error)

    def _key(self, name: str) -> str:
        # Hashed, so that Redis holds no words from tweets.
        return (
            f"hasoc:{self._namespace}:{hashlib.blake2b(name.encode(), digest_size=16).hexdigest()}"
        )

    def _is_resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def _rest(self, error: Exception) -> None:
        self._resting_until = time.monotonic() + _REST_S
        log.warning("Redis failed (%s); going without it for %g s.", type(error).__name__, _REST_S)


def _seal(key: str, value: bytes) -> bytes:
    """The checksum covers the key, so another key's value is no more accepted than noise."""
    return hashlib.blake2b(key.encode() + value, digest_size=_CHECKSUM_BYTES).digest() + value
