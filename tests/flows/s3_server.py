"""A real S3 server, SeaweedFS, on loopback."""

import os
import secrets
import subprocess
import tempfile
from pathlib import Path

import obstore
from obstore.store import S3Store

from tests.flows.harness import free_ports, wait_until

BUCKET = "textspot"


class S3Server:
    def __init__(self, folder, is_public=False):
        self.secret = secrets.token_hex(20)
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        # A socket's path must be short.
        self._sockets = tempfile.TemporaryDirectory()
        self._command = [
            *("weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=50"),
            *(f"-filer.localSocket={self._sockets.name}/f", f"-s3.localSocket={self._sockets.name}/s"),
            "-s3.port.iceberg=0",
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        if is_public:
            users = Path(self._sockets.name, "users.json")
            users.write_text('{"identities": [{"name": "anonymous", "actions": ["Read", "List"]}]}')
            self._command.append(f"-s3.config={users}")
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        self.env = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": self.secret,
        }
        self.bucket = S3Store(
            BUCKET,
            endpoint=endpoint,
            access_key_id="tester",
            secret_access_key=self.secret,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

    def start(self):
        """It takes its one user from the environment, as in `infra/compose.yaml`."""
        self._process = subprocess.Popen(
            self._command, env=os.environ | self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )

    def wait(self):
        """The first write makes the bucket."""

        def is_up():
            try:
                return obstore.put(self.bucket, "up", b"up")
            except Exception:
                assert self._process.poll() is None

        wait_until(is_up)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def read(self, path):
        return bytes(obstore.get(self.bucket, path).bytes())

    def paths(self, prefix):
        return [entry["path"] for entry in obstore.list(self.bucket, prefix).collect()]
