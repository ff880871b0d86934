"""Each home-made part of the flows against the library's own way, in CPU time and memory. Linux.

python -m benchmarks.flow_libraries WORK_FOLDER [cluster server tasks]
"""

import argparse
import json
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.flows.harness import Job, free_ports, in_a_flow

_WORKERS = 8
_WARM = """
    client.wait_for_workers({workers})
    client.run(lambda: bool(__import__("textspot.tasks.export")))
    print("{{}}", flush=True)
    input()
"""
_CLUSTERS = {
    "forked": """
from distributed import Client
from textspot.flows.runtime.services import services
with services({workers}) as s, Client(s.scheduler.address, **s.scheduler.client_options()) as client:""",
    "LocalCluster": """
from distributed import Client, LocalCluster
cluster = LocalCluster(n_workers={workers}, threads_per_worker=1, dashboard_address="127.0.0.1:0")
with Client(cluster) as client:""",
}
_OWN_SERVER = """
import json
from textspot.flows.runtime.services import scheduling_server
with scheduling_server() as server:
    print(json.dumps([server.api_url, server.password]), flush=True)
    input()
"""


def cluster(work):
    """Until every worker has imported the tasks. No server is started, and none is asked."""
    for name, script in _CLUSTERS.items():
        program = (script + _WARM).format(workers=_WORKERS)
        with Job(
            sys.executable, "-c", program, stdin=-1, env={"PREFECT_API_URL": "http://127.0.0.1:1"}
        ) as job:
            job.until(lambda: job.stdout)
            print(f"{_WORKERS} workers, {name}: {_cost(job)}")


def server(work):
    """Until it answers, with a new database and then with the one that it made."""
    (port,) = free_ports(1)
    env = {"PREFECT_HOME": str(work / "home"), "TEXTSPOT_CACHE": str(work / "home"), "DO_NOT_TRACK": "1"}
    env |= {"PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
    commands = {
        "own": ["-c", _OWN_SERVER],
        "prefect server start": ["-m", "prefect", "server", "start", "--port", port],
    }
    for name, command in commands.items():
        shutil.rmtree(work / "home", ignore_errors=True)
        for database in ("new", "existing"):
            with Job(sys.executable, *command, stdin=-1, env=env) as job:
                job.until(lambda: job.stdout)
                url, password = (
                    json.loads(job.stdout) if name == "own" else (f"http://127.0.0.1:{port}/api", ":")
                )
                job.until(lambda url=url, password=password: _answers(url, password))
                print(f"{name}, {database} database: {_cost(job)}", flush=True)


def tasks(work):
    """Tasks with no items and with a batch of them, on the same cluster."""
    from prefect import flow, task
    from prefect.context import SettingsContext, get_settings_context
    from prefect_dask import DaskTaskRunner

    from textspot.flows.runtime.services import services
    from textspot.tasks.inference import Batch
    from textspot.tasks.worker.options import ON_WORKER

    @task(**ON_WORKER)
    def empty(batch):
        pass

    def submit(name):
        (supervisor,) = psutil.Process().children()
        server, scheduler, worker = sorted(supervisor.children(), key=lambda child: child.pid)
        roles = {"driver": psutil.Process(), "scheduler": scheduler, "server": server, "worker": worker}
        empty.submit(None).result()
        for items, count in ((0, 50), (1000, 20)):
            batch = Batch([(bytes(16), bytes([n % 256]) * 300) for n in range(items)], {}, 0)
            before = {role: sum(process.cpu_times()[:2]) for role, process in roles.items()}
            for future in [empty.submit(batch) for _ in range(count)]:
                future.result()
            time.sleep(5)  # the server records them a little later
            spent = (
                f"{r} {1000 * (sum(p.cpu_times()[:2]) - before[r]) / count:.1f}" for r, p in roles.items()
            )
            print(f"{name}, {items} items, ms of CPU a task: {', '.join(spent)}", flush=True)

    def both(run):
        submit("own runner")
        scheduler, settings = started.scheduler, get_settings_context()
        runner = DaskTaskRunner(address=scheduler.address, client_kwargs=scheduler.client_options())
        with SettingsContext(profile=settings.profile, settings=settings.settings):
            flow(submit, task_runner=runner)("DaskTaskRunner")

    with services(workers=1) as started:
        in_a_flow(both, store=work / "store")


def _answers(url, password):
    with suppress(httpx.HTTPError):
        return httpx.post(f"{url}/flows/filter", auth=tuple(password.split(":")), timeout=120).is_success


def _cost(job):
    family = job.family()
    seconds = sum(sum(process.cpu_times()[:4]) for process in family)
    return f"{seconds:.1f} s of CPU, {sum(process.memory_full_info().pss for process in family) / 1e6:.0f} MB"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cluster, server, tasks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.work.resolve())
