"""Read records out of Kafka's batch format, in bounded memory and without raising.

aiokafka's own reader decompresses a batch whole, and raises on one that it cannot read, which
would stop each worker in turn at the same offset.
"""

import struct
from collections import deque
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, Self

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.record.util import calc_crc32c
from aiokafka.record.util import decode_varint_py as decode_varint  # The C one checks no bounds.

from hasoc_infer import BadRecordError
from worker.kafka.consumer.decompression import decompressed
from worker.kafka.consumer.records import MOST_RECORD_BYTES, PartialRecord

# https://kafka.apache.org/documentation/#recordbatch
_HEADER = struct.Struct(">q9xIhiqqq6xi")
_FRAME = struct.Struct(">qi")
_VERSION_AT, _CHECKED_FROM = 16, 21
_CODEC, _LOG_APPEND_TIME, _TRANSACTIONAL, _CONTROL = 0x07, 0x08, 0x10, 0x20
_LONGEST_VARINT = 10
_KEPT_BYTES = 8 * 1024


class FetchedBatches:
    """The whole batches of one fetch, with the methods of aiokafka's `MemoryRecords`."""

    partition: TopicPartition

    def __init__(self, data: bytes) -> None:
        self._size = len(data)
        frames = list(_frames(data))
        successors = (offset for offset, _ in frames[1:])
        self._batches = deque(zip_longest((batch for _, batch in frames), successors))

    def size_in_bytes(self) -> int:
        return self._size

    def has_next(self) -> bool:
        return bool(self._batches)

    def next_batch(self) -> Any:
        data, next_batch_at = self._batches.popleft()
        if data[_VERSION_AT] < 2:  # Written before Kafka 0.11.
            return MemoryRecords(data).next_batch()
        return RecordBatch(self.partition, data, next_batch_at)


def _frames(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each batch with its first offset. A fetch may end in the middle of one."""
    start = 0
    while start + _FRAME.size <= len(data):
        offset, length = _FRAME.unpack_from(data, start)
        if length <= 0 or (end := start + _FRAME.size + length) > len(data):
            return
        yield offset, data[start:end]
        start = end


class RecordBatch:
    """Has the attributes that aiokafka's fetcher asks of a batch."""

    def __init__(self, partition: TopicPartition, data: bytes, next_batch_at: int | None) -> None:
        self._partition, self._data = partition, data
        self.base_offset, checksum, attributes, last_delta, *rest = _HEADER.unpack_from(data)
        self._first_time, self._last_time, self.producer_id, self._count = rest
        self.next_offset: int = self.base_offset + max(last_delta, 0) + 1
        self._is_intact = checksum == calc_crc32c(data[_CHECKED_FROM:])
        if not self._is_intact:
            # A damaged header must not pass the batch off as a marker, or skip its successors.
            attributes = 0
            self.next_offset = min(self.next_offset, next_batch_at or self.next_offset)
        self._attributes: int = attributes
        self.is_transactional = bool(attributes & _TRANSACTIONAL)
        self.is_control_batch = bool(attributes & _CONTROL)
        self._records = self._read()

    def validate_crc(self) -> bool:
        """A damaged batch is read too, as one record that says so."""
        return True

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ConsumerRecord:
        return next(self._records)

    def _read(self) -> Iterator[ConsumerRecord]:
        unread = self.base_offset
        try:
            if not self._is_intact:
                raise ValueError("wrong checksum")
            stream = _Stream(decompressed(self._attributes & _CODEC, self._data[_HEADER.size :]))
            for _ in range(self._count):
                record = self._record(*stream.next_record())
                unread = record.offset + 1
                yield record
        except Exception:  # noqa: BLE001 - each codec has errors of its own
            yield self._unreadable_from(unread)

    def _record(self, data: bytes, size: int) -> ConsumerRecord:
        time_delta, at = decode_varint(data, 1)
        offset_delta, at = decode_varint(data, at)
        offset = self.base_offset + offset_delta
        is_append_time = bool(self._attributes & _LOG_APPEND_TIME)
        time = self._last_time if is_append_time else self._first_time + time_delta
        origin = (*self._partition, offset, time, int(is_append_time))
        key, at = _field(data, at)
        if size > len(data):
            value = _field(data, at)[0] if at + _LONGEST_VARINT < len(data) else None
            detail = f"The record has {size:,} bytes; the limit is {MOST_RECORD_BYTES:,}."
            error = BadRecordError("too_large", detail)
            return PartialRecord(*origin, key, value or b"", None, -1, -1, (), error, size)
        value, at = _field(data, at)
        count, at = decode_varint(data, at)
        headers = []
        for _ in range(count):
            name, at = _field(data, at)
            content, at = _field(data, at)
            # Brokers accept any bytes as a name, but clients fail on those that are not UTF-8.
            headers.append(((name or b"").decode(errors="backslashreplace"), content))
        return ConsumerRecord(*origin, key, value, None, -1, -1, tuple(headers))

    def _unreadable_from(self, offset: int) -> PartialRecord:
        last = self.next_offset - 1
        error = BadRecordError("corrupt", f"The batch is damaged from offset {offset} to {last}.")
        origin = (*self._partition, last, -1, 0)
        return PartialRecord(*origin, None, self._data, None, -1, -1, (), error, len(self._data))


class _Stream:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._buffer, self._at = pieces, b"", 0

    def next_record(self) -> tuple[bytes, int]:
        """A record's bytes, or only its first ones if it is over the limit, and its size."""
        self._gather(_LONGEST_VARINT)
        size, self._at = decode_varint(self._buffer, self._at)
        kept = size if size <= MOST_RECORD_BYTES else _KEPT_BYTES
        self._gather(kept)
        data = self._buffer[self._at : self._at + kept]
        if len(data) != kept:
            raise EOFError
        self._at += size
        while self._at > len(self._buffer):
            self._at -= len(self._buffer)
            self._buffer = next(self._pieces)
        return data, size

    def _gather(self, wanted: int) -> None:
        if (lacking := wanted - (len(self._buffer) - self._at)) > 0:
            pieces = [self._buffer[self._at :]]
            while lacking > 0 and (piece := next(self._pieces, None)) is not None:
                pieces.append(piece)
                lacking -= len(piece)
            self._buffer, self._at = b"".join(pieces), 0


def _field(data: bytes, at: int) -> tuple[bytes | None, int]:
    length, at = decode_varint(data, at)
    return (None, at) if length < 0 else (data[at : at + length], at + length)
