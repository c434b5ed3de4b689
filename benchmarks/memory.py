"""Memory while a worker drains ordinary and costly backlogs, and `hasoc label` reads a file."""

import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import click
import psutil

from benchmarks.hostile import makers
from hasoc_infer.posts import MAX_CHARACTERS
from testbed.kafka import Kafka
from testbed.pipeline import Pipeline, tweet
from training.data.examples import DataReader


def watch(process, progress, total):
    """The peak resident MB in each quarter of the work."""
    peaks, own = [0] * 4, psutil.Process(process.pid)
    while (done := progress()) < total:
        assert process.poll() is None, "the process ended early"
        quarter = int(4 * done // total)
        peaks[quarter] = max(peaks[quarter], round(own.memory_info().rss / 1e6))
        time.sleep(0.5)
    return peaks


@contextmanager
def draining(kafka, values, **config):
    """A worker that starts on a backlog of `values` in 12 partitions."""
    pipeline = Pipeline(kafka, kafka.folder).create(partitions=12)
    try:
        pipeline.send(values, **config)
        yield pipeline.start_worker(session_timeout_s=45).wait_ready()
        pipeline.wait_for_lag_zero()
    finally:
        pipeline.close()


def costly_backlogs(texts, posts):
    dice = random.Random(1)
    emoji_post = makers(dice, 0)["short sentences and distinct emoji"]
    padded = json.dumps({"text": "hello", "ignored": "x" * 8_000_000}).encode()
    numbers = json.dumps({"text": "hello", "ignored": [1] * 690_000}).encode()
    return {
        "posts of 50,000 characters": [
            tweet(n, " ".join(dice.choices(texts, k=5000))[:MAX_CHARACTERS]) for n in range(posts)
        ],
        "posts of short sentences and 1,500 emoji": [
            tweet(n, emoji_post(31_000)) for n in range(3)
        ],
        "records with an ignored field of 8 MB": [padded] * 300,
        "records with 2 MB of ignored numbers": [numbers] * 24,
    }


def watch_label(folder, values, records):
    (folder / "in.jsonl").write_bytes(b"\n".join(values))
    output, lines = folder / "out.jsonl", [0]
    with output.open("wb") as written, output.open("rb") as read:
        command = [sys.executable, "-m", "worker", "label", folder / "in.jsonl"]
        process = subprocess.Popen(command, stdout=written)

        def count():
            lines[0] += read.read().count(b"\n")
            return lines[0]

        peaks = watch(process, count, records)
    assert process.wait() == 0
    return peaks


@click.command(help=f"{__doc__} FILE's first tweets are repeated in runs, like retweets.")
@click.argument("file")
@click.option("--records", default=1_000_000)
@click.option("--distinct", default=5000)
@click.option("--long-posts", default=300)
def main(file, records, distinct, long_posts):
    texts = list(DataReader().texts(file))[:distinct]

    def values():
        return (tweet(n, texts[n * len(texts) // records]) for n in range(records))

    def done():
        return worker.metric("hasoc_events_total")

    with tempfile.TemporaryDirectory() as name, Kafka(folder := Path(name)) as kafka:
        with draining(kafka, values()) as worker:
            click.echo(f"worker, peak MB by quarter: {watch(worker.process, done, records)}")
        click.echo(f"hasoc label, peak MB by quarter: {watch_label(folder, values(), records)}")
        for kind, backlog in costly_backlogs(texts, long_posts).items():
            with draining(kafka, backlog, **{"compression.type": "zstd"}) as worker:
                watch(worker.process, done, len(backlog))
                click.echo(f"worker, {len(backlog)} {kind}: peak {worker.peak_mb} MB")


if __name__ == "__main__":
    main()
