"""A flow's own Dask scheduler and workers, which other users of the machine cannot use or watch."""

import asyncio
import gc
import json
import os
import secrets
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from distributed import Scheduler, Security, Worker
from prefect.context import SyncClientContext
from prefect.settings import PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED, temporary_settings
from tornado.routing import PathMatches, Rule, RuleRouter

from textspot.flows.runtime import access
from textspot.tasks.worker.sandbox import fork_a_spare

_LOOPBACK: dict[str, Any] = {"host": "127.0.0.1", "protocol": "tls", "dashboard_address": "127.0.0.1:0"}


class _PrivateScheduler(Scheduler):
    """Its dashboard has no login, so all of it lies under a secret path."""

    def __init__(self, security: Security) -> None:
        self.secret_path = f"/{secrets.token_hex(16)}"
        super().__init__(port=0, security=security, http_prefix=self.secret_path, **_LOOPBACK)

    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        super().start_http_server(*arguments, **options)
        # Dask's site map ignores the prefix, and would give it away.
        rule = Rule(PathMatches(f"{self.secret_path}/.*"), self.http_application)
        self.http_server.request_callback = RuleRouter([rule])


class _PrivateWorker(Worker):
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        """Dask has no way to go without one."""
        super().start_http_server(*arguments, **options)
        self.http_server.stop()


def schedule(security: Security, listeners: list[int]) -> None:
    """Write one line on how to reach the scheduler to each descriptor, and serve."""

    async def serve() -> None:
        async with _PrivateScheduler(security) as scheduler:
            gc.enable()
            dashboard = f"http://127.0.0.1:{scheduler.http_server.port}{scheduler.secret_path}/status"
            client = security.get_tls_config_for_role("client")
            way = access.Scheduler(scheduler.address, dashboard, client["cert"], client["key"])
            for listener in listeners:
                with suppress(BrokenPipeError):
                    os.write(listener, f"{json.dumps(asdict(way))}\n".encode())
            await scheduler.finished()

    asyncio.run(serve())


def work(scheduler: str, security: Security, scratch: str) -> None:
    async def serve() -> None:
        async with _PrivateWorker(
            scheduler, nthreads=1, memory_limit=0, local_directory=scratch, security=security, **_LOOPBACK
        ) as worker:
            await worker.finished()

    gc.enable()
    fork_a_spare()
    # Every task would make two clients, and load all the certificates for each. The server may not be up yet.
    with temporary_settings({PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False}), SyncClientContext():
        asyncio.run(serve())
