"""The topology of `infra/compose.yaml` as local processes: server, scheduler, workers and S3, all apart."""

import json
import sys
import time
from contextlib import ExitStack

import pytest

from tests.flows import parts
from tests.flows.harness import TEXTSPOT, Job, free_ports, run, wait_until
from tests.flows.s3_server import BUCKET, S3Server
from textspot import UsageError
from textspot.flows import batch
from textspot.models import SHIPPED

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def scheduler():
    (port,) = free_ports(1)
    with Job(*DASK, "scheduler", "--port", port, *LOOPBACK):
        yield f"tcp://127.0.0.1:{port}"


@pytest.fixture
def add_worker(scheduler, tmp_path):
    """Each has a folder of its own, and shares nothing with the driver but what a test names."""
    with ExitStack() as stack:

        def add(*options, env=()):
            (folder := tmp_path / f"worker-{time.monotonic_ns()}").mkdir()
            command = [*DASK, "worker", scheduler, "--nthreads", "1", "--no-nanny", *LOOPBACK, *options]
            return stack.enter_context(Job(*command, "--local-directory", folder, env=env, cwd=folder))

        yield add


@pytest.fixture
def s3(tmp_path):
    (tmp_path / "s3").mkdir()
    server = S3Server(tmp_path / "s3")
    server.start()
    yield server
    server.kill()


@pytest.mark.needs("weed")
def test_a_run_on_s3_outlives_workers_and_an_outage(
    s3, scheduler, add_worker, reporting_to, prefect_api, tmp_path
):
    first, log, count = add_worker(env=s3.env), tmp_path / "log", 120
    s3.wait()
    for photo in parts.write_photos(tmp_path / "photos", range(count)).iterdir():
        s3.bucket.put(f"photos/{photo.name}", photo)
    places = f"s3://{BUCKET}/photos", "--out", f"s3://{BUCKET}/out.jsonl", "--store", f"s3://{BUCKET}/store"
    command = [*parts.command(log, 0.1), "batch", *places, "--scheduler", scheduler, "--json"]

    with Job(*command, env=s3.env | reporting_to) as job:
        job.until(lambda: len(parts.logged(log)) >= 10)
        first.__exit__()
        later = add_worker(env=s3.env)
        before = len(parts.logged(log))
        job.until(lambda: len(parts.logged(log)) >= before + 20)
        s3.kill()
        time.sleep(20)
        s3.start()
        assert job.finish()["computed"] == count
        logs = job.stderr + later.stderr

    records = [json.loads(line) for line in s3.read("out.jsonl").splitlines()]
    assert [record["lines"][0]["text"] for record in records] == list(map(str, range(count)))
    assert records[0]["source"] == f"s3://{BUCKET}/photos/00000.png"
    assert run(*command, env=s3.env | reporting_to)["reused"] == count

    reported = [prefect_api(f"/{kind}/filter") for kind in ("flow_runs", "task_runs", "logs", "artifacts")]
    stored = b"".join(map(s3.read, s3.paths("store")))
    assert s3.secret not in logs + json.dumps(reported) + stored.decode("latin-1")

    wrong = s3.env | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    with Job(*TEXTSPOT, "status", f"s3://{BUCKET}/store", env=wrong) as job:
        job.finish(2)
        assert "access to the store is denied" in job.stderr


def test_a_worker_of_another_version_is_refused(cluster, scheduler, add_worker, signs, tmp_path):
    add_worker("--preload", "import textspot; textspot.__version__ = '0.0.1'")
    with pytest.raises(UsageError, match=r"worker tcp://\S+ has textspot 0\.0\.1, and this run needs"):
        batch(signs, tmp_path / "out.jsonl", store=tmp_path / "store", scheduler=scheduler)


# Linux alone has the program, and also /proc/self/cwd: one path that is another folder in each process.
@pytest.mark.needs("unshare")
def test_workers_must_see_the_inputs_and_get_the_model_from_the_driver(
    cluster, scheduler, add_worker, signs, tmp_path, monkeypatch
):
    from distributed import Client

    monkeypatch.chdir(signs)
    worker = add_worker()
    options = {"out": tmp_path / "out.jsonl", "store": tmp_path / "store", "scheduler": scheduler}
    with pytest.raises(UsageError, match=r"worker tcp://\S+ does not see /proc/self/cwd/\w+\.png"):
        batch("/proc/self/cwd", **options)

    monkeypatch.chdir(SHIPPED)
    assert batch(signs, model=".", **options).computed == 3
    with Client(scheduler, set_as_default=False) as client:
        plugins = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    assert not [name for name in plugins if name.startswith("textspot")]
    wait_until(
        lambda: not [each for each in worker.family() if "textspot.tasks.worker.sandbox" in each.cmdline()]
    )


def test_a_server_that_does_not_answer_is_named(signs, tmp_path):
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}/api"
    with Job(*TEXTSPOT, "batch", signs, "--out", tmp_path / "out.jsonl", env={"PREFECT_API_URL": url}) as job:
        job.finish(2)
        assert job.stderr == f"textspot: {url}: no Prefect server answers at PREFECT_API_URL\n"


@pytest.mark.needs("weed")
def test_a_data_set_in_a_bucket_is_whole_or_unreadable(s3, reporting_to, tmp_path, monkeypatch):
    import pandas
    from pyarrow import ArrowInvalid, fs

    from textspot.storage.destinations import destination_at
    from textspot.storage.objects import Objects, StoreError

    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    s3.wait()
    out, log = f"s3://{BUCKET}/table/", tmp_path / "log"
    keys = {"access_key": "tester", "secret_key": s3.secret, "region": "us-east-1"}
    bucket = fs.S3FileSystem(endpoint_override=s3.env["AWS_ENDPOINT_URL"], **keys)

    def read():
        return list(pandas.read_parquet(f"{BUCKET}/table", filesystem=bucket).text)

    def write(photos):
        batch(photos, out, format="parquet", store=tmp_path / "store", workers=1, **parts.options(log))

    write(parts.write_photos(tmp_path / "photos", range(300)))
    assert read() == list(map(str, range(300)))
    destination = destination_at(out, "parquet")
    with destination.drafting("stopped", ()) as draft:
        draft.add(0, s3.read("table/part-000001.parquet"))
        assert len(read()) == 300
        with pytest.raises(StoreError):
            destination.publish(draft, [b"", b""])
    with pytest.raises(ArrowInvalid):
        read()
    write(tmp_path / "photos/00007.png")
    assert read() == ["7"]
    assert [entry.path for entry in Objects(out).entries()] == ["part-000000.parquet"]
