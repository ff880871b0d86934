"""Real processes for tests and benchmarks: start them, watch them, and find any that they leave behind."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
TEXTSPOT = [sys.executable, "-m", "textspot"]
PATIENCE_SECONDS = 240

# A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return result


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def records(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def texts(path):
    return [record["lines"][0]["text"] if "lines" in record else None for record in records(path)]


class Job:
    """A command and all its descendants, which are known by a mark in their environment."""

    def __init__(self, *command, env=(), **options):
        self.mark = uuid.uuid4().hex
        self._output = tempfile.TemporaryDirectory()
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, "PYTHONPATH": path, "JOB_MARK": self.mark, **dict(env)}
        with self._file("out").open("w") as out, self._file("err").open("w") as err:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdout=out,
                stderr=err,
                env=environment,
                start_new_session=True,
                **options,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._output.cleanup()

    def kill(self):
        for process in self.family():
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()

    @property
    def stdout(self):
        return self._file("out").read_text()

    @property
    def stderr(self):
        return self._file("err").read_text()

    @property
    def running(self):
        return self.process.poll() is None

    def family(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("JOB_MARK") == self.mark:
                    found.append(process)
        return found

    def workers(self):
        """The local cluster's workers: the supervisor's children after the server and the scheduler."""
        with suppress(psutil.Error):
            for supervisor in psutil.Process(self.process.pid).children():
                if "textspot.flows.runtime.supervisor" in supervisor.cmdline():
                    has_server = json.loads(supervisor.cmdline()[-1])["listener"] is not None
                    children = sorted(
                        supervisor.children(), key=lambda child: (child.create_time(), child.pid)
                    )
                    return children[1 + has_server :]
        return []

    def until(self, condition):
        """Wait for something that must happen while the command runs."""
        wait_until(lambda: condition() or not self.running)
        assert self.running, self.stderr

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole foreground group."""
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self, code=0, seconds=PATIENCE_SECONDS):
        """Wait for the end, and give what `--json` printed."""
        assert self.process.wait(seconds) == code, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        assert not self.family()
        return json.loads(self.stdout.splitlines()[-1]) if self.stdout.startswith("{") else None

    def _file(self, name):
        return Path(self._output.name, name)


def run(*command, code=0, **options):
    with Job(*command, **options) as job:
        return job.finish(code)


def in_a_flow(body, name="train", **options):
    """Run `body(run)` as a flow of its own. Gives what it returned, and the run's outcome."""
    from prefect import flow

    from textspot.flows.runtime import context
    from textspot.flows.runtime.entry import FLOW_OPTIONS, with_services

    # Prefect pickles the flow into every task, so what it needs comes as parameters.
    @flow(name=name, **FLOW_OPTIONS)
    def toy(body, store=None, workers=None, scheduler=None):
        with context.start(store, workers, scheduler) as run:
            return body(run), run.outcome

    return with_services(toy)(body, **options)
