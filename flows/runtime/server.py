"""A flow's own Prefect server: on loopback, with a password, and with its database in the cache folder.

`prefect server start` cannot take a port that is already bound, nor sign a browser in from a link.
"""

import asyncio
import fcntl
import gc
import os
import socket
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from textspot.flows.runtime.access import SIGN_IN
from textspot.io.caches import cache_folder

_DATABASE = "prefect.db"
# These services poll the database, and a single run has no use for them.
_FOR_DEPLOYMENTS = (
    *("SCHEDULER", "LATE_RUNS", "FOREMAN", "PAUSE_EXPIRATIONS", "CANCELLATION_CLEANUP", "REPOSSESSOR"),
    *("TRIGGERS", "CLEANUP_RECONCILER"),
)
# It does what Prefect's login form does. Unlike a cookie, local storage is not shared with other ports.
_SIGN_IN_PAGE = f"""<!doctype html><title>Prefect</title><script>
localStorage.setItem("prefect-password", btoa(decodeURIComponent(location.hash.slice(1))));
location.replace(location.origin + location.pathname.slice({len(SIGN_IN)}));
</script>"""


def configure(schedules: bool) -> None:
    """Call it before Prefect is imported, which is when Prefect reads its settings."""
    os.environ.update(_settings(_folder()))
    if not schedules:
        os.environ.update({f"PREFECT_SERVER_SERVICES_{name}_ENABLED": "false" for name in _FOR_DEPLOYMENTS})


def serve(listener: int) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    folder = _folder()
    folder.mkdir(parents=True, exist_ok=True)
    # The database holds the paths and failures of every run.
    folder.chmod(0o700)
    database = folder / _DATABASE
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not database.exists():
            _create(database)
        application = create_app(final=True)
    sign_in = Route(SIGN_IN + "{page:path}", lambda _: HTMLResponse(_SIGN_IN_PAGE))
    application.router.routes.insert(0, sign_in)
    gc.freeze()
    gc.enable()
    config = uvicorn.Config(application, log_level="critical", timeout_graceful_shutdown=1)
    asyncio.run(uvicorn.Server(config).serve([socket.socket(fileno=listener)]))


def _folder() -> Path:
    return cache_folder() / f"prefect-{version('prefect')}"


def _settings(folder: Path) -> dict[str, str]:
    return {
        "PREFECT_SERVER_API_AUTH_STRING": os.environ["PREFECT_API_AUTH_STRING"],
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{folder / _DATABASE}",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_DATABASE_TIMEOUT": "60",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "3",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default any web page that the user visits may call the API.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": os.environ["PREFECT_API_URL"].removesuffix("/api"),
    }


def _create(database: Path) -> None:
    """Make the tables directly, which saves a first run the 8 s that Prefect's migrations take.

    The database belongs to one version of Prefect, so it never needs one.
    """
    from prefect.server.database.orm_models import Base
    from sqlalchemy import create_engine
    from sqlalchemy.schema import CreateIndex, CreateTable

    draft = database.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(":memory:")) as memory, closing(sqlite3.connect(draft)) as disk:
        with create_engine("sqlite://", creator=lambda: memory).begin() as connection:
            for table in Base.metadata.tables.values():
                connection.execute(CreateTable(table))
                # Prefect declares some of them twice.
                for index in table.indexes:
                    connection.execute(CreateIndex(index, if_not_exists=True))
        memory.backup(disk)
    draft.replace(database)
