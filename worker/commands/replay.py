"""`hasoc replay`."""

import click
from rich.console import Console
from rich.table import Table

from hasoc_infer.commands import printable
from worker.commands.common import run, with_settings
from worker.connection import Cluster
from worker.dead_letters import replay_dead_letters
from worker.settings import KafkaSettings


@click.command()
@click.option("--reason", "reasons", multiple=True, help="Only this reason; may be repeated.")
@click.option("--dry-run", is_flag=True, help="List the dead letters, and send nothing.")
@with_settings(kafka=KafkaSettings)
def replay(reasons: tuple[str, ...], dry_run: bool, kafka: KafkaSettings) -> None:
    """List dead letters by reason, and publish those not yet replayed to the raw topic again."""
    tallies = run(replay_dead_letters(Cluster(kafka), reasons, dry_run))
    console = Console(markup=False, emoji=False, highlight=False)
    sent = "To send" if dry_run else "Sent"
    table = Table("Reason", sent, "Sent before", "Cut", "Example", box=None, pad_edge=False)
    for reason, tally in sorted(tallies.items()):
        counts = (f"{count:,}" for count in (tally.sent, tally.sent_before, tally.cut))
        table.add_row(printable(reason), *counts, printable(tally.example))
    console.print(table if tallies else f"No such dead letters on {kafka.dlq_topic}.")
