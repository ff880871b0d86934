"""What can be checked of `infra/` without a container engine."""

import inspect
import json
import os
import shutil
import subprocess
import sys
from pkgutil import resolve_name

import pytest
import yaml

from tests.flows.harness import ROOT, run

INFRA = ROOT / "infra"
PASSWORDS = {"POSTGRES_PASSWORD": "a", "PREFECT_PASSWORD": "b", "S3_PASSWORD": "c"}


def compose(passwords):
    command = [
        "docker-compose",
        "--file",
        INFRA / "compose.yaml",
        "--env-file",
        os.devnull,
        "--profile",
        "driver",
    ]
    environment = {"PATH": os.environ["PATH"], **passwords}
    return subprocess.run(
        [*command, "config", "--format", "json"], env=environment, capture_output=True, text=True
    )


@pytest.mark.needs("docker-compose")
def test_compose_publishes_on_loopback_and_has_no_default_password():
    services = json.loads(compose(PASSWORDS).stdout)["services"]
    assert set(services) == {"postgres", "prefect", "s3", "scheduler", "worker", "driver"}
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert len(ports) == 3 and {port["host_ip"] for port in ports} == {"127.0.0.1"}
    for missing in PASSWORDS:
        refused = compose({name: value for name, value in PASSWORDS.items() if name != missing})
        assert refused.returncode and f"set {missing}" in refused.stderr


@pytest.mark.needs("docker-compose")
def test_one_service_builds_the_image_and_none_pulls_it():
    services = json.loads(compose(PASSWORDS).stdout)["services"]
    ours = {name: service for name, service in services.items() if service["image"] == "textspot"}
    assert [name for name, service in ours.items() if "build" in service] == ["prefect"]
    assert [service["pull_policy"] for service in ours.values()] == ["never"] * 4


def test_the_workers_run_the_same_command_as_the_same_user_everywhere():
    from distributed.cli.dask_worker import main as dask_worker

    pod = yaml.safe_load((INFRA / "kubernetes/workers.yaml").read_text())["spec"]["template"]["spec"]
    assert f"\nUSER {pod['securityContext']['runAsUser']}\n" in (INFRA / "Dockerfile").read_text()
    service = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"]["worker"]
    for command in (pod["containers"][0]["command"], service["command"]):
        assert dask_worker.make_context("worker", command[2:]).params["nthreads"] == 1


def test_prefect_deploys_the_flows_with_options_that_they_take(reporting_to, prefect_api, tmp_path):
    shutil.copy(INFRA / "prefect.yaml", tmp_path)
    prefect_api("/work_pools/", name="textspot", type="process")
    run(sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all", env=reporting_to, cwd=tmp_path)
    # Other tests deploy to the same server.
    deployments = prefect_api("/deployments/filter", work_pools={"name": {"any_": ["textspot"]}})
    assert len(deployments) == 3
    for deployment in deployments:
        assert deployment["pull_steps"] == [] and deployment["schedules"]
        assert deployment["global_concurrency_limit"]["limit"] == 1
        flow = resolve_name(deployment["entrypoint"])
        inspect.signature(flow.fn).bind(**deployment["parameters"])
        assert {"store", "scheduler"} <= deployment["parameter_openapi_schema"]["properties"].keys()
