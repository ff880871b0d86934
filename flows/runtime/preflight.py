"""Checks on a server and a cluster that the user runs, made before any work."""

import uuid
from collections.abc import Sequence

import httpx
from prefect import get_client
from prefect.context import SettingsContext
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from textspot import __version__
from textspot.errors import TextspotError, UsageError
from textspot.flows.runtime.access import Server, without_credentials
from textspot.flows.runtime.cluster import Cluster
from textspot.flows.runtime.reporting import reporting_to
from textspot.flows.runtime.services import Services
from textspot.io.files import File
from textspot.storage.journal import FOLDER
from textspot.storage.store import Store
from textspot.tasks.worker.options import version_mismatch

_ANSWER_SECONDS = 30
_FILES_TRIED = 50


def check_server(server: Server) -> None:
    api_url, fault = without_credentials(server.api_url), server_fault(reporting_to(server))
    if _is_denial(fault):
        raise UsageError(f"{api_url}: access is denied; check {_secret_of(reporting_to(server))}")
    if fault:
        raise UsageError(f"{api_url}: no Prefect server answers at PREFECT_API_URL")


def check_workers(cluster: Cluster, started: Services, store: Store, files: Sequence[File]) -> None:
    cluster.wait_for_a_worker()

    # Defined here so that it travels as code, and runs on a worker whatever that has installed.
    def installed_version() -> str | None:
        try:
            return __import__("textspot").__version__
        except (ImportError, AttributeError):
            return None

    for worker, version in cluster.client.run(installed_version, on_error="ignore").items():
        if version != __version__:
            raise version_mismatch(worker, version, __version__)
    token = f"{FOLDER}/probe-{uuid.uuid4().hex}"
    store.objects.put(token, b"seen")
    try:
        sizes = {file: _size(file) for file in _some(files)}
        # Tasks report with the driver's settings, its password included, so the check does too.
        settings = reporting_to(started.server)
        problems = cluster.client.run(_problem, settings, store, token, sizes, on_error="ignore")
    finally:
        store.objects.delete(token)
    for worker, problem in problems.items():
        if problem:
            raise UsageError(f"worker {worker} {problem}")


def _problem(
    settings: SettingsContext, store: Store, token: str, sizes: dict[File, str | None]
) -> str | None:
    api_url, fault = without_credentials(str(settings.settings.api.url)), server_fault(settings)
    if _is_denial(fault):
        return f"is denied access to the Prefect server at {api_url}; check {_secret_of(settings)}"
    if fault:
        return (
            f"cannot reach the Prefect server at {api_url}; workers report to it "
            "themselves, so set PREFECT_API_URL to an address that they can reach"
        )
    advice = "use s3://, or a path that is the same on every machine"
    try:
        if not store.objects.exists(token):
            return f"does not see the store {store.location}; {advice}"
        store.objects.put(token, b"seen")
    except TextspotError as error:
        return f"cannot use {error}"
    for file, size in sizes.items():
        if size is not None and _size(file) != size:
            return f"does not see {file.location}; {advice}"
    return None


def _some(files: Sequence[File]) -> list[File]:
    """One from each folder, since a folder is what a machine has or lacks."""
    firsts = list({file.location.rpartition("/")[0]: file for file in files}.values())
    return firsts[:: len(firsts) // _FILES_TRIED + 1]


def _size(file: File) -> str | None:
    try:
        return file.fingerprint().partition(":")[0]
    except TextspotError:
        return None


def _is_denial(fault: Exception | None) -> bool:
    return isinstance(fault, httpx.HTTPStatusError) and fault.response.status_code in (401, 403)


def _secret_of(context: SettingsContext) -> str:
    is_cloud = str(context.settings.api.url).startswith(context.settings.cloud.api_url)
    return "PREFECT_API_KEY" if is_cloud else "PREFECT_API_AUTH_STRING"


def server_fault(settings: SettingsContext, seconds: float = _ANSWER_SECONDS) -> Exception | None:
    with (
        settings.model_copy(),
        temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
        get_client({"timeout": seconds}, sync_client=True) as client,
    ):
        try:
            # The health check would pass without a password.
            client.read_flows(limit=1)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            return error
    return None
