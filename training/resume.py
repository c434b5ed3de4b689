"""The files from which an interrupted job resumes."""

import hashlib
from pathlib import Path


class ResumeFiles:
    def __init__(self, folder: Path | None = None) -> None:
        """Without a folder, nothing is saved."""
        self._folder = folder
        self._paths: list[Path] = []

    def path_for(self, identity: object, suffix: str) -> Path | None:
        """Named for all that shapes a job's result, so that only the same job resumes from it."""
        if self._folder is None:
            return None
        self._folder.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        self._paths.append(path := self._folder / f"{digest}{suffix}")
        return path

    def remove(self) -> None:
        """Call this once the results are safe."""
        for path in self._paths:
            path.unlink(missing_ok=True)
        if self._paths and self._folder and not any(self._folder.iterdir()):
            self._folder.rmdir()
