"""On two brokers that create no topics by themselves."""

from collections import Counter

import pytest
from aiokafka import AIOKafkaProducer

from hasoc_infer import HasocError
from testbed.kafka import Kafka
from testbed.pipeline import Pipeline, tweet
from worker.kafka import connection


@pytest.fixture(scope="module")
def two_brokers(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("two"), brokers=2, creates_topics=False) as cluster:
        yield cluster


@pytest.fixture
def replicated(two_brokers, tmp_path):
    pipeline = Pipeline(two_brokers, tmp_path)
    yield pipeline
    pipeline.close()


def test_replay_sends_each_letter_once_whatever_its_reason_and_wherever_its_copies(
    replicated, hasoc, monkeypatch
):
    def dead_letter(numbers, shift):
        letters = [
            {
                "value": b"%d" % n,
                "partition": (n + shift) % 3,
                "headers": {"hasoc.reason": f"reason-{n % 4}", "hasoc.source": f"raw:0:{n}"},
            }
            for n in numbers
        ]
        replicated.send(letters, topic=replicated.dlq)

    async def interrupt(*_):
        raise HasocError("Interrupted after the letters were written.")

    def replay(*options):
        rows = hasoc("replay", *options, env=replicated.environment()).stdout.splitlines()[1:]
        return [sum(int(row.split()[column]) for row in rows) for column in (1, 2)]

    replicated.create()
    dead_letter(range(40), shift=0)
    dead_letter(range(40), shift=1)
    assert replay("--reason", "reason-0") == [10, 0]
    with monkeypatch.context() as patch:
        patch.setattr(AIOKafkaProducer, "send_offsets_to_transaction", interrupt)
        hasoc("replay", env=replicated.environment(), status=1)
    assert replay() == [30, 10]
    dead_letter(range(41), shift=2)
    assert replay() == [1, 40]
    assert replay() == [0, 41]
    sent = Counter(int(record.value()) for record in replicated.read(replicated.raw))
    assert sent == Counter(range(41))


def test_a_topic_to_write_must_exist(replicated, hasoc, monkeypatch):
    monkeypatch.setattr(connection, "_NEW_TOPIC_S", 0.3)
    result = hasoc("send", "-", input="hello\n", env=replicated.environment(), status=1)
    assert f"The topic {replicated.raw} does not exist; create it first." in result.stderr


def test_a_worker_outlasts_an_output_without_a_leader_or_enough_replicas(replicated, two_brokers):
    replicated.partitions = 2
    replicated.create_topic(replicated.raw)
    replicated.create_topic(replicated.labelled, on_brokers=[2])
    replicated.create_topic(replicated.dlq, {"min.insync.replicas": "2"})
    replicated.send_tweets(range(20))
    worker = replicated.start_worker({"short_timeouts": True})
    replicated.wait_for_lag_zero()

    two_brokers.nodes[1].stop()
    try:
        tweets = [{"key": f"user-{n}", "value": tweet(n)} for n in range(20, 50)]
        replicated.send([*tweets[:9], b"not json", *tweets[9:]])
        worker.wait_for_log("Left the group")
        worker.wait_for_log("Waiting for the brokers to accept a write")
        assert worker.get("/readyz")[0] == 503
    finally:
        two_brokers.start()
    replicated.send_tweets(range(50, 320))
    replicated.assert_nothing_lost(range(320))
    assert {record.value() for record in replicated.read(replicated.dlq)} == {b"not json"}
    assert worker.wait_ready().get("/healthz")[0] == 200
