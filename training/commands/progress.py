"""Show how far a long job has come: as bars on a terminal, and as log lines elsewhere."""

import logging
import math
import time

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID

log = logging.getLogger(__name__)

_LOG_EVERY_S = 60


class LoggedProgress(Progress):
    def __init__(self, console: Console) -> None:
        columns = (*self.get_default_columns(), MofNCompleteColumn())
        super().__init__(*columns, console=console, transient=True, speed_estimate_period=300)
        self._logged_at = time.monotonic()

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        super().advance(task_id, advance)
        if self.console.is_terminal or time.monotonic() - self._logged_at < _LOG_EVERY_S:
            return
        task = next(task for task in self.tasks if task.id == task_id)
        if seconds := task.time_remaining:
            self._logged_at = time.monotonic()
            place = f"{task.description}, {task.completed:,.0f} of {task.total:,.0f}"
            log.info("%s: about %d min left.", place, math.ceil(seconds / 60))
