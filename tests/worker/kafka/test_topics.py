"""Topics that are absent, deleted or cut short, on brokers that create topics when asked."""

import asyncio
import json

import pytest
from aiokafka import ConsumerRecord

from hasoc_infer import HasocError
from testbed.pipeline import tweet
from testbed.processes import wait_until
from worker.kafka import connection, delivery
from worker.outcomes import Outcome
from worker.settings import KafkaSettings


@pytest.mark.parametrize(
    ("command", "topic"),
    [
        ("status", "raw_topic"),
        ("status", "dlq_topic"),
        ("tail -n 1", "labelled_topic"),
        ("replay", "raw_topic"),
        ("replay", "dlq_topic"),
    ],
)
def test_a_mistyped_topic_is_named_and_not_created(pipeline, hasoc, monkeypatch, command, topic):
    monkeypatch.setattr(connection, "_NEW_TOPIC_S", 0.3)
    environment = pipeline.create().environment(**{topic: "mistyped"})
    result = hasoc(*command.split(), env=environment, status=1)
    assert "The topic mistyped does not exist" in result.stderr
    assert "mistyped" not in pipeline.kafka.topics()


def test_a_worker_waits_for_its_raw_topic_and_reads_each_new_one_from_its_start(pipeline, hasoc):
    pipeline.partitions = 1
    worker = pipeline.start_worker(session_timeout_s=45)
    worker.wait_for_log(f"Waiting for the topic {pipeline.raw}")
    assert pipeline.raw not in pipeline.kafka.topics()
    hasoc("send", "-", input=b"\n".join(map(tweet, range(50))), env=pipeline.environment())
    pipeline.assert_nothing_lost(range(50))

    with worker.frozen():
        pipeline.delete_topic(pipeline.raw)
        pipeline.create_topic(pipeline.raw)
        pipeline.send_tweets(range(50, 150))
    worker.wait_for_log(f"The topic {pipeline.raw} was deleted")
    wait_for_ids(pipeline, range(150))

    pipeline.delete_topic(pipeline.raw)
    worker.wait_for_log("with partitions []")
    assert pipeline.raw not in pipeline.kafka.topics()
    pipeline.create_topic(pipeline.raw)
    pipeline.send_tweets(range(150, 160))
    wait_for_ids(pipeline, range(160))
    pipeline.wait_for_lag_zero()


def wait_for_ids(pipeline, numbers):
    wait_until(lambda: pipeline.ids_out().keys() == set(numbers), "every id")


def test_records_deleted_unread_are_counted_logged_and_shown(pipeline, hasoc):
    def missed():
        return json.loads(hasoc("status", "--json", env=pipeline.environment()).stdout)["missed"]

    pipeline.create(partitions=1).send_tweets(range(1000))
    pipeline.delete_records_before(100)
    assert missed() == 0, "a group that has yet to start misses nothing"
    pipeline.commit(100, "")
    pipeline.delete_records_before(1000)
    assert missed() == 900
    status = hasoc("status", env=pipeline.environment()).stdout
    assert "Missed: 900" in status
    assert "Caught up" not in status

    worker = pipeline.start_worker(session_timeout_s=45)
    pipeline.wait_for_lag_zero()
    assert worker.metric("hasoc_missed_records_total") == missed() == 900
    assert "Missed 900 records" in worker.last_words

    # An open transaction keeps the running worker from reading them first.
    producer = pipeline.producer(**{"transactional.id": pipeline.group})
    producer.init_transactions()
    producer.begin_transaction()
    for number in range(1000, 1030):
        producer.produce(pipeline.raw, tweet(number))
    producer.flush()
    pipeline.delete_records_before(1020)
    producer.commit_transaction()
    pipeline.assert_nothing_lost(range(1020, 1030))
    assert worker.metric("hasoc_missed_records_total") == missed() == 920


def test_a_deleted_output_topic_is_waited_for_and_a_smaller_one_is_named(pipeline, monkeypatch):
    monkeypatch.setattr(delivery, "_REMIND_S", 0.2)
    records = (ConsumerRecord("t", 0, n, 0, 0, b"%d" % n, None, 0, 0, 0, ()) for n in range(30))
    outcomes = list(map(Outcome.tombstone, records))

    async def scenario():
        kafka = KafkaSettings(brokers=pipeline.kafka.address, labelled_topic=pipeline.labelled)
        output = delivery.Delivery(connection.Cluster(kafka))
        await output.start()
        await output.publish(outcomes)
        pipeline.delete_topic(pipeline.labelled)
        publishing = asyncio.create_task(output.publish(outcomes))
        await asyncio.sleep(1)
        assert not publishing.done()
        assert pipeline.labelled not in pipeline.kafka.topics()
        pipeline.partitions = 1
        pipeline.create_topic(pipeline.labelled)
        with pytest.raises(HasocError, match="made again with fewer partitions"):
            await publishing

    pipeline.create()
    asyncio.run(scenario())
