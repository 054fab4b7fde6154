import os
import subprocess
import sys
import uuid

import pytest
from distributed import Client, LocalCluster
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

import tsv_strict
from versions import ROOT


@pytest.fixture(scope="session")
def repository():
    """What `make repository` builds."""
    return tsv_strict.extension_path().with_name("repository")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    [wheel] = folder.glob("tsv_strict-*-py3-none-*.whl")
    return wheel


@pytest.fixture
def client(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path / "scratch"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def s3_endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_endpoint, monkeypatch):
    """The server on loopback, made the only one that this process and its children can find."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": s3_endpoint,
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    return S3FileSystem(endpoint_url=s3_endpoint, use_listings_cache=False)


@pytest.fixture
def bucket(s3):
    address = f"s3://{uuid.uuid4()}"
    s3.mkdir(address)
    return address
