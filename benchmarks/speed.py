"""Time the library, the command and the Kafka worker beside stock XLM-R serving, in one run."""

import itertools
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from benchmarks import peers
from hasoc_infer import Classifier
from tests.pipeline import Pipeline, tweet
from tests.servers.kafka import Kafka
from tests.servers.redis import Redis
from training.data import DataReader

PEER_TWEETS = 400


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def best_rate(classify, texts, batch_sizes):
    classify(texts[:8], 8)
    return max((len(texts) / seconds(classify, texts, size), size) for size in batch_sizes)


def label_file(folder, texts, model):
    (file := folder / "in.jsonl").write_bytes(
        b"\n".join(itertools.starmap(tweet, enumerate(texts)))
    )
    command = [sys.executable, "-m", "worker", "label", file, "--model", model]
    return seconds(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)


class Stream:
    """A ready worker, and a reader of its output."""

    def __init__(self, pipeline, **settings):
        self.pipeline, self.producer = pipeline, pipeline.producer(**{"linger.ms": 0})
        self.reader = Consumer(pipeline.kafka.client_config | {"group.id": "speed"})
        self.reader.assign(
            [TopicPartition(pipeline.labelled, n, OFFSET_BEGINNING) for n in range(3)]
        )
        self.worker = pipeline.start_worker(session_timeout_s=45, **settings).wait_ready()
        self.drain(["warm up"] * 30)

    def drain(self, texts):
        """Seconds from the first send to the last label."""
        start, left = time.perf_counter(), len(texts)
        for number, text in enumerate(texts):
            self.producer.produce(self.pipeline.raw, tweet(number, text))
        while left:
            left -= len(self.reader.consume(min(left, 1000), 1))
        return time.perf_counter() - start

    def latencies(self, texts, rate):
        """Milliseconds from send to label, at a steady rate."""
        start, sent, waits = time.perf_counter(), [], []
        while len(waits) < len(texts):
            now = time.perf_counter()
            if len(sent) < min(len(texts), (now - start) * rate):
                self.producer.produce(self.pipeline.raw, tweet(len(sent), texts[len(sent)]))
                sent.append(now)
            if record := self.reader.poll(0.002):
                waits.append(1000 * (time.perf_counter() - sent[int(record.key())]))
        return waits

    def cpu_seconds(self):
        return sum(psutil.Process(self.worker.process.pid).cpu_times()[:2])


def time_kafka(folder, texts, spare, model, report):
    paced, frozen, killed = (spare[start::3] for start in range(3))
    with Kafka(folder) as kafka, Redis(folder) as redis:
        pipeline = Pipeline(kafka, folder).create()
        try:
            stream = Stream(pipeline, model=model, redis_url=redis.url)
            rate = len(texts) / stream.drain(texts)
            report("Kafka, raw topic to labelled topic", rate)
            before = stream.cpu_seconds()
            stream.drain(texts * 10)
            overhead = (stream.cpu_seconds() - before) / len(texts) / 10
            click.echo(f"Worker CPU per retweet: {overhead * 1e6:.0f} µs")
            lone = [1000 * stream.drain([text]) for text in paced[:50]]
            click.echo(f"A lone tweet: median {statistics.median(lone):.0f} ms")
            waits = statistics.quantiles(stream.latencies(paced[50:], rate / 2), n=100)
            click.echo(f"At half the top rate: median {waits[49]:.0f} ms, p99 {waits[98]:.0f} ms")
            redis.process.send_signal(signal.SIGSTOP)
            report("Kafka with Redis frozen", len(frozen) / stream.drain(frozen))
            redis.kill()
            report("Kafka with Redis killed", len(killed) / stream.drain(killed))
            stream.reader.close()
        finally:
            pipeline.close()


@click.command(help=f"{__doc__} FILES hold real tweets; a random distinct sample is used.")
@click.argument("files", nargs=-1, required=True)
@click.option("--tweets", default=3000)
@click.option("--model", default="bundled")
def main(files, tweets, model):
    distinct = list(
        dict.fromkeys(text for file in files for text in DataReader().texts(file) if text)
    )
    sample = random.Random(0).sample(distinct, 2 * tweets)
    texts, spare = sample[:tweets], sample[tweets:]
    stock, stock_size = best_rate(peers.transformers_pipeline(), texts[: PEER_TWEETS // 4], (1, 4))
    peer, peer_size = best_rate(peers.onnx_runtime_int8(), texts[:PEER_TWEETS], (4, 16))

    def report(name, rate):
        click.echo(f"{name}: {rate:.0f} tweets/s, {rate / peer:.1f}x")

    report(f"transformers pipeline, fp32, batches of {stock_size}", stock)
    report(f"ONNX Runtime int8, sorted batches of {peer_size}", peer)
    classifier = Classifier.load(model)
    report("Classifier.classify", len(texts) / seconds(classifier.classify, texts))
    stages = {
        stage: f"{1e6 * spent / len(texts):.0f}"
        for stage, spent in classifier.stage_seconds.items()
    }
    click.echo(f"Its stages, µs per tweet: {stages}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        click.echo(
            f"hasoc label, one tweet, start included: {label_file(folder, texts[:1], model):.1f} s"
        )
        report("hasoc label, start included", len(texts) / label_file(folder, texts, model))
        time_kafka(folder, texts, spare, model, report)


if __name__ == "__main__":
    main()
