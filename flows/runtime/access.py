"""How to reach a Prefect server and a Dask scheduler. A run's own admit only who has its secrets."""

import re
import secrets
from dataclasses import dataclass, field
from typing import Any

# The page of an own server that signs a browser in.
SIGN_IN = "/sign-in"


@dataclass(frozen=True)
class Server:
    """`password` is set if the server was started here. The user's own takes what Prefect's settings hold."""

    api_url: str
    password: str | None = field(default=None, repr=False)

    @classmethod
    def own(cls, port: int) -> "Server":
        return cls(f"http://127.0.0.1:{port}/api", f"textspot:{secrets.token_hex(16)}")

    @property
    def is_own(self) -> bool:
        return self.password is not None

    @property
    def environment(self) -> dict[str, str]:
        """Prefect's settings for a client."""
        password = {"PREFECT_API_AUTH_STRING": self.password} if self.password else {}
        return {"PREFECT_API_URL": self.api_url, **password}

    @property
    def home(self) -> str:
        return without_credentials(self.api_url).rstrip("/").removesuffix("/api")

    def link(self, path: str = "") -> str:
        """A page of the server's. A browser sends no fragment, so the password gets into no log."""
        return f"{self.home}{SIGN_IN}{path}#{self.password}" if self.password else self.home + path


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
