"""How to reach a Prefect server and a Dask scheduler. A run's own admit only who has its secrets."""

import os
import re
import secrets
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# The page of an own server that signs a browser in.
SIGN_IN = "/sign-in"


@dataclass(frozen=True)
class Server:
    """`password` is a server's, and `key` is Prefect Cloud's. `home` is where its UI is."""

    api_url: str
    home: str
    password: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)
    is_own: bool = False

    @classmethod
    def own(cls, port: int) -> "Server":
        home = f"http://127.0.0.1:{port}"
        return cls(f"{home}/api", home, f"textspot:{secrets.token_hex(16)}", is_own=True)

    @property
    def environment(self) -> dict[str, str]:
        """Prefect's settings for a client."""
        names = "PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "PREFECT_API_KEY"
        values = self.api_url, self.password, self.key
        return {name: value for name, value in zip(names, values, strict=True) if value}

    def link(self, path: str = "") -> str:
        """A page of the server's. A browser sends no fragment, so the password gets into no log."""
        return f"{self.home}{SIGN_IN}{path}#{self.password}" if self.is_own else self.home + path


def configured_server() -> Server | None:
    """The one in Prefect's settings: from the environment, a profile or a project's file."""
    if "prefect" not in sys.modules and not _may_be_configured():
        return None
    from prefect.context import FlowRunContext
    from prefect.settings import Settings, get_current_settings

    settings = get_current_settings()
    if not settings.api.url:
        # Prefect read them when it was imported, which may be before the program set them.
        settings = Settings()
    # A flow that was given no server has a temporary one, which the flows that it calls must share.
    running = FlowRunContext.get()
    if not (url := settings.api.url or (running and str(running.client.api_url))):
        return None
    home = str(settings.ui_url or url.rstrip("/").removesuffix("/api"))
    password, key = (
        each and each.get_secret_value() for each in (settings.api.auth_string, settings.api.key)
    )
    return Server(url, without_credentials(home).rstrip("/"), password or None, key or None)


def _may_be_configured() -> bool:
    """Only Prefect can tell, but importing it would hold up the start of an own server by a second."""
    if os.environ.get("PREFECT_API_URL") or os.environ.get("PREFECT_PROFILES_PATH"):
        return True
    profiles = Path(os.environ.get("PREFECT_HOME") or "~/.prefect", "profiles.toml").expanduser()
    for path in (profiles, Path("prefect.toml"), Path("pyproject.toml"), Path(".env")):
        with suppress(OSError):
            if path.is_file() and (path.stem == "prefect" or b"prefect" in path.read_bytes().lower()):
                return True
    return False


@dataclass(frozen=True)
class Scheduler:
    """An own one has TLS with a certificate made for it, and its dashboard under a secret path."""

    address: str
    dashboard: str | None = field(default=None, repr=False)
    certificate: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)

    def client_options(self) -> dict[str, Any]:
        from distributed import Security

        if not self.certificate:
            return {}
        pair = {"tls_client_cert": self.certificate, "tls_client_key": self.key}
        return {"security": Security(require_encryption=True, tls_ca_file=self.certificate, **pair)}


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url)
