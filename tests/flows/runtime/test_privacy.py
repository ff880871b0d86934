"""What a run on its own server and cluster shows to others, and what it leaves in the home folder."""

import ast
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from bokeh.client import pull_session
from distributed import Client, Security
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.flows import parts
from tests.flows.harness import ROOT, TEXTSPOT, Job, run, wait_until
from textspot.flows.runtime import services
from textspot.flows.runtime.access import Server

# Python's own connections and look-ups, in every process of a run.
AUDIT = """
import os, sys
def audit(event, arguments):
    host = None
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    if host:
        with open(os.environ["HOSTS_LOG"], "a") as log:
            print(host, file=log)
        assert host == "127.0.0.1", host
sys.addaudithook(audit)
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A run in the middle of its work, with the two links that it printed."""
    folder = tmp_path_factory.mktemp("private")
    photos, log = parts.write_photos(folder / "payslips", range(2)), folder / "log"
    options = ["--out", folder / "out.jsonl", "--store", folder / "store", "--workers", 1]
    with Job(*parts.command(log, 200), "batch", photos, *options) as job:
        job.until(lambda: parts.logged(log))
        job.prefect, job.dask = re.search(r"Prefect: (\S+)  Dask: (\S+)", job.stderr).groups()
        yield job


def listening(job):
    sockets = [each for process in job.family() for each in process.net_connections("all")]
    return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}


def test_the_cluster_admits_no_client_without_its_certificate(running):
    pages = {httpx.URL(link).port for link in (running.prefect, running.dask)}
    addresses = [address for address in listening(running) if address.port not in pages]
    assert len(addresses) == 2
    for host, port in addresses:
        for scheme, security in (("tcp", None), ("tls", Security.temporary())):
            with pytest.raises(OSError):
                Client(f"{scheme}://{host}:{port}", security=security, timeout=1, set_as_default=False)


def test_the_dashboard_opens_from_its_link_alone(running):
    home = httpx.URL(running.dask)
    assets = re.findall(r'(?:src|href)="([^":]+\.(?:js|css)[^"]*)"', httpx.get(home, timeout=60).text)
    assert assets and {httpx.get(home.join(asset), timeout=60).status_code for asset in assets} == {200}
    with pull_session(url=running.dask) as session:
        assert session.document.roots
    for path in ("/", "/status", "/sitemap.json", "/json/identity.json", "/info/main/logs.html", "/metrics"):
        assert httpx.get(home.copy_with(path=path), timeout=60).status_code == 404


def test_the_server_answers_only_with_the_password(running):
    link = httpx.URL(running.prefect)
    url = f"http://127.0.0.1:{link.port}/api/flow_runs/filter"
    assert httpx.post(url, timeout=60).status_code == 401
    assert httpx.post(url, auth=("textspot", "wrong"), timeout=60).status_code == 401
    assert "payslips" in httpx.post(url, auth=tuple(link.fragment.split(":")), timeout=60).text
    with pytest.raises(WebSocketException), connect(f"ws://127.0.0.1:{link.port}/api/events/out") as events:
        events.recv(60)


def test_no_secret_is_on_a_command_line_and_the_history_is_closed(running):
    lines = " ".join(word for process in running.family() for word in process.cmdline())
    assert running.prefect.rpartition(":")[2] not in lines and running.dask.split("/")[3] not in lines
    (database,) = Path(os.environ["TEXTSPOT_CACHE"]).glob("prefect-*/prefect.db")
    assert stat.S_IMODE(database.parent.stat().st_mode) == 0o700


@pytest.mark.needs("chromium")
def test_the_printed_link_signs_a_browser_in(running, tmp_path):
    flags = ["--headless", "--disable-background-networking", "--disable-component-update", "--no-first-run"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", f"--user-data-dir={tmp_path}"]
    command = ["chromium", *flags, "--virtual-time-budget=10000", "--dump-dom"]
    link = running.prefect
    page = subprocess.run([*command, link], capture_output=True, text=True, timeout=200).stdout
    assert ">batch<" in page and 'type="password"' not in page


def test_events_reach_an_own_server_from_the_driver_and_the_workers(cluster, prefect_api, signs, tmp_path):
    from textspot.flows import batch
    from textspot.storage.journal import Journal
    from textspot.storage.store import Store

    batch(signs, tmp_path / "out.jsonl", store=tmp_path / "store")
    (note,) = Journal(Store(tmp_path / "store")).runs()
    this_run = {"flow_runs": {"id": {"any_": [note.flow_run_id]}}}
    for kind in ("task_runs", "artifacts"):
        wait_until(lambda kind=kind: prefect_api(f"/{kind}/filter", **this_run))
    wait_until(lambda: prefect_api("/logs/filter", logs={"flow_run_id": {"any_": [note.flow_run_id]}}))


@pytest.mark.parametrize(
    "command",
    [
        "read signs",
        "batch signs --out out.jsonl --workers 1",
        pytest.param(
            "train --detector none --reader net --scenes 2 --steps 2 --quick --out model --workers 1",
            marks=pytest.mark.needs("torch", "onnx"),
        ),
    ],
    ids=lambda command: command.split()[0],
)
def test_a_command_writes_only_its_cache_and_stays_on_loopback(command, signs, tmp_path):
    shutil.copytree(signs, tmp_path / "signs")
    for name in ("home", "tmp", "site"):
        (tmp_path / name).mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(AUDIT)
    (log := tmp_path / "hosts").touch()
    kept = {name: os.environ[name] for name in ("PATH", "AWS_EC2_METADATA_DISABLED")}
    kept |= {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "tmp", "HOSTS_LOG": log}
    kept |= {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{ROOT}"}
    run(
        "env",
        "-i",
        *(f"{name}={value}" for name, value in kept.items()),
        *TEXTSPOT,
        *command.split(),
        cwd=tmp_path,
    )
    home = tmp_path / "home"
    assert {str(path.relative_to(home)) for path in [*home.glob("*"), *home.glob("*/*")]} <= {
        ".cache",
        ".cache/textspot",
    }
    assert not list((tmp_path / "tmp").iterdir())
    assert set(log.read_text().split()) == (set() if command.startswith("read") else {"127.0.0.1"})


@pytest.mark.parametrize("system", [{}, {"https": "http://proxy.invalid:3128"}])
def test_forked_children_find_the_proxies_in_their_environment(monkeypatch, system):
    """If they find none there they ask macOS, which a forked process does not survive."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(services, "getproxies", lambda: system)
    program = "import urllib.request as r; print(r.getproxies_environment())"
    environment = services._environment(Server("http://head.invalid:4200/api", "http://head.invalid:4200"))
    found = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert ast.literal_eval(found) == system | {"no": "127.0.0.1"}
