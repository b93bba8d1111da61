"""Runs cases in a child process, which a kernel may crash or hang."""

import multiprocessing
import signal
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from differential.case import Case
from differential.library import HeddleError, Library


class Job(NamedTuple):
    selector: str
    optimization: int = 2
    source: str = ""
    case: Case | None = None  # without one, the device is only opened


class Trouble(NamedTuple):
    kind: str  # the name of an hd_status, "crash", "time-out" or "difference"
    message: str


Result = list[bytes] | Trouble


@dataclass(frozen=True)
class Settings:
    library: Path
    timeout_s: float = 60
    verify: bool = False


def _serve(settings: Settings, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    library = Library(settings.library)
    with suppress(EOFError, BrokenPipeError):
        connection.send([])
        while True:
            job = connection.recv()
            try:
                library.device(job.selector)
                if job.case:
                    library.load(job.source, job.optimization, settings.verify)
                connection.send(library.run(job.case, job.selector) if job.case else [])
            except HeddleError as error:
                connection.send(Trouble(error.status, str(error)))


class Worker:
    """The process lives from job to job, and is replaced when one has left it unfit."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._child: tuple[BaseProcess, Connection] | None = None
        self._is_retired = False

    def run(self, job: Job) -> Result:
        if self._is_retired:
            raise CancelledError
        process, connection = self._child or self._start()
        try:
            connection.send(job)
            if not connection.poll(self.settings.timeout_s):
                self._discard()
                return Trouble("time-out", f"no result in {self.settings.timeout_s:g} s")
            result: Result = connection.recv()
        except (EOFError, ConnectionError):
            process.join()
            self._discard()
            status = process.exitcode or 0
            return Trouble("crash", signal.Signals(-status).name if status < 0 else f"exit status {status}")
        if isinstance(result, Trouble) and result.kind == "HD_ERR_DEVICE_LOST":
            self._discard()
        return result

    def retire(self) -> None:
        """Ends the process, from any thread. Later jobs raise CancelledError."""
        self._is_retired = True
        if child := self._child:
            child[0].kill()

    def _discard(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            process.kill()
            process.join()
            connection.close()

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=_serve, args=(self.settings, theirs), daemon=True)
        process.start()
        theirs.close()
        self._child = process, ours
        ours.recv()  # so that starting does not count against a job's time
        return self._child
