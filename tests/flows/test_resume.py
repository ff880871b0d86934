"""`batch` as a real process that is killed, interrupted, starved of disk or run twice at once."""

import resource
from collections import Counter

import psutil

from tests.flows import parts
from tests.flows.harness import Job, texts
from tests.flows.kills import kill_repeatedly
from textspot.flows import batch
from textspot.storage.index import key_list
from textspot.storage.journal import Journal
from textspot.storage.keys import key_of_bytes
from textspot.storage.store import Store


class Folder:
    """Numbered photos, and the command that reads them."""

    def __init__(self, path, count, seconds):
        self.photos = parts.write_photos(path / "photos", range(count))
        self.log, self.out, self.store = path / "log", path / "out.jsonl", Store(path / "store")
        self.expected, self.seconds = list(map(str, range(count))), seconds

    def command(self, out=None):
        places = self.photos, "--out", out or self.out, "--store", self.store.location
        return [*parts.command(self.log, self.seconds), "batch", *places, "--workers", 2, "--json"]

    def read_so_far(self):
        return len(parts.logged(self.log))

    def stored(self):
        keys = {key for group in self.store.groups("results") for key in key_list(group["key"])}
        return {
            int(photo.stem) for photo in self.photos.iterdir() if key_of_bytes(photo.read_bytes()) in keys
        }


def test_killed_drivers_and_workers_lose_only_the_batches_in_flight(tmp_path, reporting_to, prefect_api):
    folder = Folder(tmp_path, 150, seconds=0.1)
    stored_when = {}

    def progress():
        stored = folder.stored()
        stored_when[folder.read_so_far()] = stored
        return folder.read_so_far()

    kills, outcome = kill_repeatedly(folder.command(), 4, progress, pause=1.5, env=reporting_to)
    assert kills == Counter(driver=2, worker=2)
    assert texts(folder.out) == folder.expected
    assert outcome["reused"] > 0 and outcome["failed"] == 0
    log = parts.logged(folder.log)
    assert not [number for moment, stored in stored_when.items() for number in stored & set(log[moment:])]

    notes = Journal(folder.store).runs()
    query = {"flow_runs": {"id": {"any_": [note.flow_run_id for note in notes]}}, "sort": "START_TIME_ASC"}
    states = [flow_run["state_type"] for flow_run in prefect_api("/flow_runs/filter", **query)]
    assert states == ["CRASHED", "CRASHED", "COMPLETED"]


def test_ctrl_c_ends_a_run_and_its_own_services_which_listen_on_loopback(tmp_path):
    folder = Folder(tmp_path, 20, seconds=60)
    folder.out.write_text("the last run's")
    with Job(*folder.command()) as job:
        job.until(folder.read_so_far)
        sockets = [each for process in job.family() for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 4
        assert "Prefect: http://127.0.0.1:" in job.stderr and "Dask: http://127.0.0.1:" in job.stderr
        job.interrupt()
        job.finish(130, seconds=10)
    assert folder.out.read_text() == "the last run's"


def test_a_killed_server_is_replaced_and_a_killed_scheduler_fails_clearly(tmp_path):
    folder = Folder(tmp_path, 60, seconds=0.1)
    for victim, code in ((1, 1), (0, 0)):
        before = folder.read_so_far()
        with Job(*folder.command()) as job:
            job.until(lambda before=before: folder.read_so_far() > before)
            sorted(job.workers()[0].parent().children(), key=lambda child: child.pid)[victim].kill()
            job.finish(code)
            assert ("the Dask scheduler is gone" in job.stderr) == bool(code)
    assert texts(folder.out) == folder.expected


def test_two_runs_at_once_on_one_store_both_finish(tmp_path):
    folder = Folder(tmp_path, 100, seconds=0.05)
    outs = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    fresh = {"TEXTSPOT_CACHE": str(tmp_path / "cache")}
    with Job(*folder.command(outs[0]), env=fresh) as a, Job(*folder.command(outs[1]), env=fresh) as b:
        a.finish()
        b.finish()
    assert texts(outs[0]) == texts(outs[1]) == folder.expected


def test_a_full_disk_fails_clearly_and_the_next_run_finishes(tmp_path, reporting_to):
    folder = Folder(tmp_path, 200, seconds=0)

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    with Job(*folder.command(), env=reporting_to, preexec_fn=fill_the_disk) as job:
        job.finish(1)
        assert job.stderr.endswith(
            f"textspot: {folder.store.location}: cannot use the store (File too large)\n"
        )
    assert not folder.out.exists()
    batch(folder.photos, folder.out, store=folder.store.location, **parts.options(folder.log, 0.0))
    assert texts(folder.out) == folder.expected
