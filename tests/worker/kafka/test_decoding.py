"""The batch reader, on batches from aiokafka's writer. test_records.py has other writers'."""

import struct
import tracemalloc

import pytest
from aiokafka import TopicPartition
from aiokafka.record.legacy_records import LegacyRecordBatchBuilder
from hypothesis import given
from hypothesis import strategies as st

from tests.worker.kafka.record_batches import batch_of, with_new_checksum
from worker.kafka.consumer.aiokafka_internals import _PartitionRecords
from worker.kafka.consumer.decoding import FetchedBatches
from worker.kafka.consumer.records import MOST_RECORD_BYTES, PartialRecord

CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
BYTES = st.none() | st.binary(max_size=200)
RECORDS = st.tuples(BYTES, BYTES, st.lists(st.tuples(st.text(max_size=5), BYTES), max_size=3))


def values(*contents):
    return [(None, content, []) for content in contents]


def read(data):
    batches = FetchedBatches(bytes(data))
    return list(_PartitionRecords(TopicPartition("t", 0), batches, [], 0, None, None, True, 1))


@given(st.lists(RECORDS, min_size=1, max_size=8), st.sampled_from(list(CODECS.values())))
def test_records_come_back_as_written_and_a_cut_batch_is_left_for_the_next_fetch(records, codec):
    batch = batch_of(records, codec)
    found = read(batch + batch[:-1])
    assert [(r.key, r.value, list(r.headers)) for r in found] == records
    assert [(r.offset, r.timestamp) for r in found] == [(n, 1000 + n) for n in range(len(records))]


@given(st.sampled_from(list(CODECS.values())), st.integers(0), st.integers(1, 255), st.booleans())
def test_damage_to_a_batch_is_reported_and_spares_the_next(codec, place, flip, is_checksum_right):
    batch = bytearray(batch_of(values(b"a" * 90, b"b" * 90), codec))
    # A broker would refuse a wrong header under a right checksum.
    first = 61 if is_checksum_right else 17
    batch[first + place % (len(batch) - first)] ^= flip
    damaged = with_new_checksum(bytes(batch)) if is_checksum_right else batch
    *before, last = read(damaged + batch_of(values(b"next"), at=2))
    assert (last.offset, last.value) == (2, b"next")
    assert is_checksum_right or [record.error.reason for record in before] == ["corrupt"]


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_batch_that_expands_enormously_is_read_in_little_memory(codec):
    fits = b"y" * (MOST_RECORD_BYTES - 20)
    batch = batch_of(values(b"first", b"x" * 40_000_000, fits), CODECS[codec])
    tracemalloc.start()
    first, huge, last = read(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
    assert (first.value, huge.error.reason, last.value) == (b"first", "too_large", fits)


def test_a_record_whose_key_is_over_the_limit_can_still_be_dead_lettered():
    (record,) = read(batch_of([(b"k" * 3_000_000, None, [])]))
    assert isinstance(record, PartialRecord)
    assert set(record.key) == {ord("k")}


def test_a_marker_that_compaction_has_emptied_is_passed():
    marker = bytearray(batch_of(values(b""))[:61])
    marker[8:12], marker[21:23], marker[57:61] = struct.pack(">i", 49), b"\0\x30", bytes(4)
    (record,) = read(with_new_checksum(bytes(marker)) + batch_of(values(b"next"), at=1))
    assert record.value == b"next"


def test_the_format_before_kafka_0_11_is_read():
    builder = LegacyRecordBatchBuilder(1, 0, 2**20)
    builder.append(0, 1000, b"key", b"old")
    assert [(r.key, r.value) for r in read(builder.build())] == [(b"key", b"old")]
