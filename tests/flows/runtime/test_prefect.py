"""What a Prefect user sees of a run, and which server it goes to."""

import inspect
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.flows import parts
from tests.flows.harness import TEXTSPOT, Job, run, texts, wait_until
from textspot import TextspotError
from textspot.flows import batch
from textspot.flows.runtime import preflight, reporting
from textspot.flows.runtime.access import Server
from textspot.storage.journal import Journal
from textspot.storage.store import Store

SERVER = """
import json, sys
from textspot.flows.runtime.services import scheduling_server
with scheduling_server() as server:
    print(json.dumps(server.environment), flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def last_run(prefect_api):
    def query(kind):
        only = {"any_": [Journal(Store("store")).runs()[-1].flow_run_id]}
        where = {"logs": {"flow_run_id": only}} if kind == "logs" else {"flow_runs": {"id": only}}
        return prefect_api(f"/{kind}/filter", **where)

    return query


def test_a_run_shows_its_parameters_its_tasks_and_their_edges(last_run):
    own = parts.options(Path("log").absolute())
    own["detector"].token = "hunter2"
    photos = sorted(parts.write_photos(Path("photos"), range(3)).iterdir())
    batch(photos * 50, "out.jsonl", store="store", timeout=77, **own)
    (flow_run,) = last_run("flow_runs")
    parameters = flow_run["parameters"]
    assert parameters.keys() == inspect.signature(batch).parameters.keys()
    assert (parameters["out"], parameters["timeout"], parameters["detector"]) == (
        "out.jsonl",
        77,
        "LoggingDetector",
    )
    assert parameters["inputs"][-1] == "and 50 more" and "hunter2" not in json.dumps(flow_run)

    def edges():
        tasks = last_run("task_runs")
        keys = {each["id"]: each["task_key"].partition("-")[0] for each in tasks}
        assert all(each["name"].startswith(keys[each["id"]]) for each in tasks)
        return {
            (keys.get(before["id"]), keys[each["id"]])
            for each in tasks
            for inputs in each["task_inputs"].values()
            for before in inputs
        }

    expected = {
        *((before, "hash_inputs") for before in ("list_inputs", "index_store")),
        *(("hash_inputs", after) for after in ("read_images", "export_part")),
        *(("read_images", "export_part"), ("export_part", "write_output"), ("write_output", "compact_store")),
    }
    wait_until(lambda: edges() >= expected, 60)
    assert edges() == expected


@pytest.mark.parametrize("count", [2, 600])
def test_a_bug_in_every_input_fails_the_run_early_with_its_traceback(count, last_run, capfd):
    parts.write_photos(Path("photos"), range(count))
    with pytest.raises(TextspotError, match="every input fails with the same bug: KeyError in detect"):
        batch(
            "photos", "out.jsonl", store="store", detector=parts.BrokenDetector(Path("log").absolute(), 0.02)
        )
    assert len(parts.logged("log")) < 300 and not Path("out.jsonl").exists()
    assert capfd.readouterr().err.count("KeyError: 'boxes'") == 1
    assert last_run("flow_runs")[0]["state_type"] == "FAILED"
    wait_until(lambda: any('["boxes"]' in each["message"] for each in last_run("logs")), 60)


def test_progress_and_failures_show_while_a_run_goes_on_at_the_server_of_a_profile(cluster, last_run):
    settings = "".join(f'{name} = "{value}"\n' for name, value in cluster.server.environment.items())
    Path("home").mkdir()
    Path("home/profiles.toml").write_text(f'active = "work"\n[profiles.work]\n{settings}')
    parts.write_photos(Path("photos"), range(400))
    Path("photos/00000.png").write_bytes(b"")
    command = [*parts.command(Path("log").absolute(), 0.3), "batch", "photos", "--out", "out.jsonl"]
    with Job(
        *command, "--store", "store", "--workers", 1, env={"PREFECT_HOME": str(Path("home").absolute())}
    ) as job:
        job.until(lambda: parts.logged("log"))
        assert f"Prefect: {cluster.server.home}/runs/flow-run/" in job.stderr
        job.until(lambda: any("00000.png: the file is empty" in each["message"] for each in last_run("logs")))
        job.until(
            lambda: any(
                each["description"].startswith("results") and 0 < each["data"] < 100
                for each in last_run("artifacts")
            )
        )


def test_clouds_key_is_sent_and_its_links_are_its_own():
    keys = []

    class Cloud(BaseHTTPRequestHandler):
        def do_POST(self):
            keys.append(self.headers["Authorization"])
            self.send_error(401)

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Cloud) as cloud:
        threading.Thread(target=cloud.serve_forever, daemon=True).start()
        api = f"http://127.0.0.1:{cloud.server_port}/api"
        url = f"{api}/accounts/a/workspaces/w"
        Path("prefect.toml").write_text(
            f'api = {{url = "{url}", key = "pnu_1"}}\ncloud = {{api_url = "{api}", ui_url = "http://ui.invalid"}}\n'
        )
        with Job(*TEXTSPOT, "batch", "photos", "--out", "out.jsonl", "--workers", 1) as job:
            job.finish(2)
            assert job.stderr == f"textspot: {url}: access is denied; check PREFECT_API_KEY\n"
        cloud.shutdown()
    assert set(keys) == {"Bearer pnu_1"}
    script = "import json; from textspot.flows.runtime.access import configured_server as server; "
    script += "print(json.dumps({'': server().link('/runs')}))"
    assert run(sys.executable, "-c", script)[""] == "http://ui.invalid/account/a/workspace/w/runs"


def test_a_worker_without_the_password_is_told_so(cluster):
    settings = reporting.reporting_to(Server(cluster.server.api_url, "", "textspot:wrong"))
    problem = preflight._problem(settings, Store.open("store"), "zarr.json", {})
    assert problem.startswith("is denied access") and problem.endswith("check PREFECT_API_AUTH_STRING")


def test_a_run_outlives_the_users_server_and_does_not_linger():
    parts.write_photos(Path("photos"), range(60))
    with Job(sys.executable, "-c", SERVER, stdin=-1) as server:
        server.until(lambda: server.stdout.endswith("\n"))
        command = [*parts.command(Path("log").absolute(), 0.1), "batch", "photos", "--out", "out.jsonl"]
        with Job(*command, "--store", "store", "--workers", 1, env=json.loads(server.stdout)) as job:
            job.until(lambda: parts.logged("log"))
            server.kill()
            wait_until(Path("out.jsonl").exists)
            job.finish(seconds=45)
            assert "the Prefect server is gone" in job.stderr
    assert texts("out.jsonl") == list(map(str, range(60)))
