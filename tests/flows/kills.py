"""Killing a command at random moments until its work is done."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.flows.harness import Job, wait_until


def kill_repeatedly(command, rounds, progress, pause, seed=0, env=()):
    """SIGKILL the driver and a worker in turn. Gives the kills by victim, and the last run's outcome.

    `progress()` is any count that rises with the work. Each kill comes up to `pause` seconds after it has
    risen. After every fourth of the driver's, one more comes while it is starting up.
    """
    rng, kills = random.Random(seed), Counter()
    while True:
        with Job(*command, env=env) as job:
            while kills.total() < rounds and job.running:
                victim = "worker" if kills["worker"] <= kills["driver"] else "driver"
                before = progress()
                wait_until(lambda before=before: progress() > before or not job.running)
                time.sleep(rng.uniform(0, pause))
                if victim == "driver" and job.running:
                    kills[victim] += _kill_driver(job)
                elif workers := job.workers():
                    with suppress(psutil.Error):
                        rng.choice(workers).kill()
                        kills[victim] += 1
            if job.process.returncode != -signal.SIGKILL:
                return kills, job.finish(seconds=3600)
        if kills["driver"] % 4 == 0 and kills.total() < rounds:
            with Job(*command, env=env) as job:
                time.sleep(rng.uniform(0, 4))
                kills["starting driver"] += _kill_driver(job)


def _kill_driver(job):
    job.process.kill()
    job.process.wait()
    wait_until(lambda: not job.family(), seconds=30)
    return job.process.returncode == -signal.SIGKILL
