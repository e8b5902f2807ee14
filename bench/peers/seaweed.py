"""Runs SeaweedFS as an S3 server on loopback, for the benchmarks and the Python tests."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from pyarrow.fs import S3FileSystem

HOST = "127.0.0.1"
ACCESS_KEY = "broadhead-test-id"
SECRET_KEY = "broadhead-test-secret"
REGION = "us-east-1"
BUCKET = "bucket"  # the first write to a second one waits many seconds for volumes

PARTS = ("master", "volume", "filer", "s3")
PORTS = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
SECONDS_TO_START = 90


def available() -> bool:
    return shutil.which("weed") is not None


def environment(endpoint: str) -> dict[str, str]:
    """Returns the variables that point an AWS client at the server, and nowhere else."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": REGION,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def file_system(endpoint: str) -> S3FileSystem:
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    return S3FileSystem(
        endpoint_override=endpoint,
        access_key=ACCESS_KEY,
        secret_key=SECRET_KEY,
        region=REGION,
        allow_bucket_creation=True,
    )


@contextlib.contextmanager
def serve() -> Iterator[str]:
    """Starts a server with one bucket, and yields its endpoint once it takes writes."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = ports | {
            "dir": folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",  # with no election to wait for
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 64,
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.ip.bind": HOST,
            "s3.localSocket": folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = ["weed", f"-logdir={folder}", "server", *(f"-{k}={v}" for k, v in flags.items())]
        with (
            open(folder / "log", "wb") as log,
            subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
        ):
            try:
                if not wait_until_ready(server, ports["s3.port"]):
                    raise RuntimeError("SeaweedFS did not start:\n" + (folder / "log").read_text()[-4000:])
                yield f"http://{HOST}:{ports['s3.port']}"
            finally:
                server.kill()
                for part in PARTS:  # no flag moves these sockets into the folder
                    Path(f"/tmp/seaweedfs-{part}-grpc-{ports[part + '.port.grpc']}.sock").unlink(
                        missing_ok=True
                    )


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_until_ready(server: "subprocess.Popen[bytes]", port: int) -> bool:
    deadline = time.monotonic() + SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection((HOST, port)).close()
            files = file_system(f"http://{HOST}:{port}")
            files.create_dir(BUCKET)
            with files.open_output_stream(f"{BUCKET}/probe") as probe:
                probe.write(b"ready")
            return True
        except OSError:
            time.sleep(0.2)
    return False
