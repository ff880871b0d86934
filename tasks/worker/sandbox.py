"""A worker reads in a child process, so that an input that crashes or hangs a decoder takes only that down.

The child lives as long as the run. It holds one object, the spotter, and calls functions on it.
"""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

import cloudpickle

from textspot.errors import TextspotError
from textspot.tasks.worker.environment import child_environment
from textspot.threads import limit_threads

# The child may also be killed for reasons of its own, such as another process's hunger for memory.
ATTEMPTS = 3
_GATHER_SECONDS = 0.01


class Died(Exception):
    """The child ended during a call. `timed_out` says that its own alarm ended it."""

    def __init__(self, code: int) -> None:
        self.timed_out = code == -signal.SIGALRM
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        super().__init__(str(how).lower())


class Sandbox:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._loaded: bytes | None = None

    def load(self, pickled: bytes) -> None:
        """Have the child unpickle the object that calls get, unless it has."""
        with self._lock:
            if self._child and self._child[0].poll() is not None:
                self.stop()
            if self._loaded is not pickled:
                list(self._exchange((None, pickled)))
                self._loaded = pickled

    def stream(
        self, function: Callable[..., Iterable[Any]], *arguments: object
    ) -> Generator[Any, None, None]:
        """What `function(loaded, *arguments)` yields. If it sets an alarm that rings, the child ends."""
        with self._lock:
            yield from self._exchange((function, arguments))

    def stop(self) -> None:
        child, self._child, self._loaded = self._child, None, None
        if child:
            child[0].kill()
            child[0].wait()

    def _exchange(self, request: tuple[object, object]) -> Iterator[Any]:
        process, connection = self._child = self._child or _start()
        try:
            connection.send_bytes(cloudpickle.dumps(request))
            while True:
                asked = time.monotonic()
                is_last, answer = connection.recv()
                if is_last:
                    break
                yield answer
                # Waking for each of many quick answers would cost more than they do.
                if time.monotonic() < asked + _GATHER_SECONDS and not connection.poll():
                    time.sleep(_GATHER_SECONDS)
        except (EOFError, ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            self.stop()
            raise Died(process.wait()) from None
        except GeneratorExit:
            # The child is still at work, and its answers would pass for those of the next call.
            self.stop()
            raise
        if answer:
            raise answer


class _Forked:
    """As much of `subprocess.Popen` as a sandbox needs."""

    def __init__(self, theirs: Connection, ours: Connection) -> None:
        lifeline, self._held = os.pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=self._run, args=(theirs, ours, lifeline)
        )
        self._process.start()
        self.kill = self._process.kill
        os.close(lifeline)

    def poll(self) -> int | None:
        return self._process.exitcode

    def wait(self, timeout: float | None = None) -> int:
        self._process.join(timeout)
        return self._process.exitcode or 0

    def _run(self, theirs: Connection, ours: Connection, lifeline: int) -> None:
        ours.close()
        os.close(self._held)
        _main(theirs, lifeline)


_Child = tuple[subprocess.Popen[bytes] | _Forked, Connection]
_spare: list[_Child] = []


def fork_a_spare() -> None:
    """For a worker that has no threads yet. Its first sandbox then need not import everything again."""
    ours, theirs = Pipe()
    with theirs:
        _spare.append((_Forked(theirs, ours), ours))


def _start() -> _Child:
    with suppress(IndexError):
        return _spare.pop()
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            env=child_environment(),
        )
    return process, ours


def _serve(connection: Connection) -> None:
    loaded = None
    while True:
        function, request = None, connection.recv_bytes()
        try:
            function, arguments = pickle.loads(request)
            if function is None:
                loaded = pickle.loads(arguments)
            for answer in function(loaded, *arguments) if function else ():
                signal.alarm(0)
                connection.send((False, answer))
            connection.send((True, None))
        except TextspotError as error:
            connection.send((True, error))
        except Exception as error:
            what = "list or read its inputs" if function else "load the reader"
            connection.send((True, TextspotError(f"a worker cannot {what} ({error!r})")))
        finally:
            signal.alarm(0)


def _end_with_the_worker(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


def _main(connection: Connection, lifeline: int) -> None:
    """The worker holds the other end of the pipe `lifeline`."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    threading.Thread(target=_end_with_the_worker, args=[lifeline], daemon=True).start()
    limit_threads(1)
    with suppress(EOFError, ConnectionError):
        _serve(connection)


if __name__ == "__main__":
    _main(Connection(int(sys.argv[1])), sys.stdin.fileno())
