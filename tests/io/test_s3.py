import hashlib
import io
import json
import os
import sys

import pytest
from PIL import Image

from tests.flows.harness import TEXTSPOT, records, run
from tests.flows.s3_server import BUCKET, S3Server
from tests.io.s3_stub import S3Stub
from textspot import InputError, TextspotError, UsageError
from textspot.cli import main
from textspot.io import files, s3
from textspot.io.inputs import expand
from textspot.storage.objects import Objects, StoreError
from textspot.tasks.worker.retries import is_transient, telling_outages_apart


@pytest.fixture
def stub(monkeypatch, tmp_path):
    """No credentials are set. A new client is made for each test, since the endpoint is new."""
    with S3Stub() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
        s3._client.cache_clear()
        yield server
        server.shutdown()


def png(width):
    Image.new("L", (width, 20), 255).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def signer(stub):
    """The access key of the last request."""
    return stub.requests[-1][2].get("Authorization", "Credential=").partition("Credential=")[2].split("/")[0]


def test_every_image_of_a_prefix_is_read_whatever_its_key(stub, capsys):
    names = ["/lead.png", "a+b %41#?.png", "line\nbreak.png", "x//b.png", "x/b.png", "é.png"]
    stub.objects = {f"p/{name}": png(20 + n) for n, name in enumerate(names)}
    stub.objects |= {"p/Icon\r": b"", "p/folder/": b"", "p-other/c.png": png(9)}
    assert main(["read", "s3://bucket/p", "--format", "jsonl"]) == 0
    found = map(json.loads, capsys.readouterr().out.splitlines())
    expected = [(f"s3://bucket/p/{name}", 20 + n) for n, name in enumerate(names)]
    assert [(record["source"], record["width"]) for record in found] == expected


def test_one_object_needs_no_permission_to_list(stub):
    stub.objects, stub.refusals = {"p/a.png": png(20)}, {"": (403, "AccessDenied")}
    (found,) = expand(["s3://bucket/p/a.png"])
    assert found.file.read() == png(20)
    with pytest.raises(
        UsageError, match=r"^s3://bucket/p: AccessDenied: It is so; no AWS credentials were used$"
    ):
        expand(["s3://bucket/p"])


@pytest.mark.parametrize(
    ("status", "code", "is_outage"),
    [
        (404, "NoSuchBucket", False),
        (400, "ExpiredToken", False),
        (400, "InvalidRequest", False),
        (403, "InvalidObjectState", False),
        (501, "NotImplemented", False),
        (400, "RequestTimeout", True),
        (429, "TooManyRequests", True),
        (503, "SlowDown", True),
    ],
)
def test_a_refusal_is_named_and_only_a_passing_one_is_an_outage(stub, status, code, is_outage):
    stub.refusals = dict.fromkeys(["", "a.png"], (status, code))
    with pytest.raises(InputError, match=f"{code}: It is so") as caught:
        files.at("s3://bucket/a.png").read()
    assert caught.value.is_outage == is_outage
    with pytest.raises(TextspotError) as told, telling_outages_apart():
        raise caught.value
    assert is_transient(told.value) == is_outage
    # With an expired token, botocore looks for a new one.
    assert is_outage or code == "ExpiredToken" or len(stub.requests) == 1
    with pytest.raises(UsageError, match=code):
        expand(["s3://bucket/a.png"])
    with pytest.raises(StoreError, match=code) as stored:
        Objects("s3://bucket").get("a.png")
    assert is_transient(stored.value) == is_outage


def test_the_cause_is_named_though_the_answer_to_head_has_no_body(stub):
    stub.refusals = {"a.png": (400, "ExpiredToken")}
    with pytest.raises(InputError, match="ExpiredToken"):
        files.at("s3://bucket/a.png").fingerprint()


def test_an_object_that_is_refused_for_good_fails_alone_in_a_batch(stub, tmp_path):
    stub.objects = {f"{name}.png": png(20 + n) for n, name in enumerate("abc")}
    stub.refusals = {"b.png": (400, "InvalidRequest")}
    command = ["batch", "s3://bucket", "--out", tmp_path / "out.jsonl", "--store", tmp_path / "store"]
    outcome = run(*TEXTSPOT, *command, "--workers", 1, "--json", code=1)
    assert outcome["failures"] == {"s3://bucket/b.png": "InvalidRequest: It is so"}
    assert [record.get("width") for record in records(tmp_path / "out.jsonl")] == [20, None, 22]
    assert sum(key == "b.png" for _, key, _ in stub.requests) == 1


def test_a_transfer_may_take_longer_than_it_may_stand_still(stub, monkeypatch):
    monkeypatch.setattr(s3, "_STALL_SECONDS", 2)
    stub.objects, stub.pause = {"a": bytes(1000)}, 0.3
    assert files.at("s3://bucket/a").read() == bytes(1000)
    assert len(stub.requests) == 1


def test_a_body_that_breaks_off_is_fetched_again_and_never_given_short(stub):
    stub.objects, stub.cuts_left = {"a": bytes(1000)}, 2
    assert files.at("s3://bucket/a").read() == bytes(1000)
    stub.cuts_left = 100
    with pytest.raises(InputError) as caught:
        files.at("s3://bucket/a").read()
    assert caught.value.is_outage


def test_a_public_bucket_is_read_without_credentials_or_in_spite_of_them(stub, monkeypatch):
    stub.objects = {"a": b"public"}
    keys = {"AWS_ACCESS_KEY_ID": "MINE", "AWS_SECRET_ACCESS_KEY": "secret"}
    for variables, expected in (({}, ""), (keys, "MINE"), ({"AWS_SKIP_SIGNATURE": "true"}, "")):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        assert files.at("s3://bucket/a").read() == b"public"
        assert signer(stub) == expected


def test_profiles_are_used_for_inputs_and_the_store(stub, monkeypatch, tmp_path):
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.delenv(name)
    (aws := tmp_path / ".aws").mkdir()
    (aws / "credentials").write_text("[default]\naws_access_key_id = PLAIN\naws_secret_access_key = s\n")
    (aws / "keys.py").write_text("""print('{"Version": 1, "AccessKeyId": "RUN", "SecretAccessKey": "s"}')""")
    (aws / "config").write_text(f"[profile run]\ncredential_process = {sys.executable} {aws}/keys.py\n")
    Objects("s3://bucket/store").put("a", b"kept")
    assert signer(stub) == "PLAIN"
    monkeypatch.setenv("AWS_PROFILE", "run")
    assert files.at("s3://bucket/store/a").read() == b"kept" and signer(stub) == "RUN"
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(UsageError, match=r"profile \(absent\) could not be found"):
        expand(["s3://bucket/store/a"])


def test_single_sign_on_is_used(stub, monkeypatch, tmp_path):
    """The stub also stands in for the portal, since `AWS_ENDPOINT_URL` is for every service."""
    (cache := tmp_path / "cache").mkdir()
    monkeypatch.setattr("botocore.credentials.SSOProvider._SSO_TOKEN_CACHE_DIR", str(cache))
    token = {"accessToken": "token", "expiresAt": "2999-01-01T00:00:00Z"}
    (cache / f"{hashlib.sha1(stub.url.encode()).hexdigest()}.json").write_text(json.dumps(token))
    settings = {"start_url": stub.url, "region": "eu-west-1", "account_id": "1", "role_name": "reader"}
    (tmp_path / "config").write_text("[default]\n" + "".join(f"sso_{k} = {v}\n" for k, v in settings.items()))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    role = {"accessKeyId": "SSO", "secretAccessKey": "s", "sessionToken": "t", "expiration": 32e12}
    stub.objects = {"credentials": json.dumps({"roleCredentials": role}).encode(), "a": b"private"}
    assert files.at("s3://bucket/a").read() == b"private" and signer(stub) == "SSO"


@pytest.mark.needs("weed")
def test_a_real_server_takes_an_upload_in_parts_and_its_refusals_are_named(monkeypatch, tmp_path):
    monkeypatch.setattr(s3, "_PART_BYTES", 5 * 2**20)
    server, content = S3Server(tmp_path), os.urandom(11 * 2**20)
    server.start()
    try:
        server.wait()
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        objects = Objects(f"s3://{BUCKET}/out")
        objects.upload("a/b/large", io.BytesIO(content))
        assert server.read("out/a/b/large") == content
        assert files.at(f"s3://{BUCKET}/out/a/b/large").read(7, 3) == content[7:10]
        assert (objects.folders(), objects.folders("a")) == (["a"], ["a/b"])
        assert [entry[:2] for entry in objects.entries("a")] == [("a/b/large", len(content))]
        objects.delete_all("a")
        assert objects.get("a/b/large") is None
        with pytest.raises(UsageError, match="NoSuchBucket"):
            expand(["s3://absent/photos"])
    finally:
        server.kill()


def test_an_object_without_an_extension_is_taken_if_it_is_an_image(stub):
    stub.objects = {"p/scan": png(20), "p/notes": b"Nothing to see in here", "p/a.txt": b"%PDF-"}
    assert [each.name for each in expand(["s3://bucket/p"])] == ["s3://bucket/p/scan"]


def test_an_output_never_replaces_an_input_in_a_bucket(stub):
    from textspot.flows import batch

    stub.objects = {"p/a.png": png(20)}
    for source in ("s3://bucket/p", "s3://bucket/p/a.png"):
        with pytest.raises(UsageError, match=r"could replace the input a\.png"):
            batch(source, "s3://bucket/p/a.png", format="jsonl", workers=1)
    assert stub.objects == {"p/a.png": png(20)}
