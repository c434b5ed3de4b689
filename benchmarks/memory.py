"""Memory while a worker drains a backlog, and while `hasoc label` reads a file of that size."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

from tests.pipeline import Pipeline, tweet
from tests.servers.kafka import Kafka
from training.data import DataReader


def watch(process, progress, total):
    """The peak resident MB in each quarter of the work."""
    peaks, own = [0] * 4, psutil.Process(process.pid)
    while (done := progress()) < total:
        assert process.poll() is None, "the process ended early"
        quarter = int(4 * done // total)
        peaks[quarter] = max(peaks[quarter], round(own.memory_info().rss / 1e6))
        time.sleep(0.5)
    return peaks


@click.command(help=f"{__doc__} FILE's first tweets are repeated in runs, like retweets.")
@click.argument("file")
@click.option("--records", default=1_000_000)
@click.option("--distinct", default=5000)
def main(file, records, distinct):
    texts = list(DataReader().texts(file))[:distinct]

    def values():
        return (tweet(n, texts[n * len(texts) // records]) for n in range(records))

    with tempfile.TemporaryDirectory() as name, Kafka(folder := Path(name)) as kafka:
        pipeline = Pipeline(kafka, folder).create(partitions=12)
        try:
            pipeline.send(values())
            worker = pipeline.start_worker(session_timeout_s=45).wait_ready()
            peaks = watch(worker.process, lambda: worker.metric("hasoc_events_total"), records)
            pipeline.wait_for_lag_zero()
        finally:
            pipeline.close()
        click.echo(f"worker, peak MB by quarter: {peaks}")

        (folder / "in.jsonl").write_bytes(b"\n".join(values()))
        (output := folder / "out.jsonl").touch()
        process = subprocess.Popen(
            [sys.executable, "-m", "worker", "label", folder / "in.jsonl", "-o", output]
        )
        with output.open("rb") as written:
            lines = [0]

            def count():
                lines[0] += written.read().count(b"\n")
                return lines[0]

            click.echo(f"hasoc label, peak MB by quarter: {watch(process, count, records)}")
        assert process.wait() == 0


if __name__ == "__main__":
    main()
