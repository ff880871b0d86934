"""`gs://` by obstore. To list and read, Google has the interface of S3, which SeaweedFS serves."""

import io
import json

import pytest

from tests.flows.s3_server import BUCKET, S3Server
from tests.io.test_archives import PICTURES, shard
from textspot import UsageError
from textspot.io import files
from textspot.io.inputs import expand
from textspot.storage.objects import Objects


def check_bucket(url, writable_url):
    objects = Objects(f"{writable_url}/in")
    objects.put("a/one.png", PICTURES[4])
    objects.upload("shard.tar", io.BytesIO(shard()))
    found = expand([f"{url}/in"])
    assert [each.name for each in found[:2]] == [f"{url}/in/a/one.png", f"{url}/in/shard.tar/0.png"]
    assert [each.source() for each in found] == [PICTURES[4], *PICTURES]
    assert files.locate(found[1].name).fingerprint() == found[1].file.fingerprint()
    assert files.beside(found[0].file, "../shard.tar").read() == shard()
    assert [each.source() for each in expand([f"{url}/in/a/one.png"])] == [PICTURES[4]]
    assert Objects(f"{url}/in").folders() == ["a"]
    objects.delete_all("a")
    assert Objects(f"{url}/in").get("a/one.png") is None
    with pytest.raises(UsageError, match="no such file"):
        expand([f"{url}/in/absent.png"])


@pytest.mark.needs("weed")
def test_a_google_bucket_is_listed_and_read(tmp_path, monkeypatch):
    server = S3Server(tmp_path, is_public=True)
    server.start()
    try:
        server.wait()
        # Without an account, obstore would ask the metadata service for one.
        account = dict.fromkeys(["client_email", "private_key", "private_key_id"], "")
        account |= {"gcs_base_url": server.env["AWS_ENDPOINT_URL"], "disable_oauth": True}
        monkeypatch.setenv("GOOGLE_SERVICE_ACCOUNT_KEY", json.dumps(account))
        monkeypatch.setenv("GOOGLE_ALLOW_HTTP", "true")
        # SeaweedFS refuses the empty token that a write would carry.
        for name, value in (server.env | {"GOOGLE_SKIP_SIGNATURE": "true"}).items():
            monkeypatch.setenv(name, value)
        check_bucket(f"gs://{BUCKET}", f"s3://{BUCKET}")
    finally:
        server.kill()
