import os
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)


def write(path, table, batch_rows=None, **options):
    with pa.ipc.new_file(os.fspath(path), table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, batch_rows)
    return path


def upload(s3, key, table, batch_rows=None):
    with s3.open_output_stream(f"bucket/{key}") as sink, pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table, batch_rows)
    return f"s3://bucket/{key}"


@pytest.fixture(scope="session", autouse=True)
def command(tmp_path_factory):
    """Builds the command, and keeps the tests from the user's AWS settings."""
    binary = tmp_path_factory.mktemp("bin") / "broadhead"
    subprocess.run(["go", "build", "-o", binary, "./cmd/broadhead"], cwd=ROOT, check=True)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("BROADHEAD_COMMAND", str(binary))
        yield binary


@pytest.fixture(scope="session")
def s3(command):
    """A SeaweedFS server, at which the AWS variables point, as a pyarrow file system."""
    seaweed = pytest.importorskip("seaweed")
    if not seaweed.available():
        pytest.skip("weed is not on PATH")
    with seaweed.serve() as endpoint, pytest.MonkeyPatch.context() as patch:
        for name, value in seaweed.environment(endpoint).items():
            patch.setenv(name, value)
        yield seaweed.file_system(endpoint)


@pytest.fixture
def table():
    rows = range(100)
    return pa.table(
        {
            "id": rows,
            "name": [None if i % 7 == 0 else f"name {i}" for i in rows],
            "s": [{"a": i % 10, "items": [{"x": j} for j in range(i % 3)]} for i in rows],
        }
    )


@pytest.fixture
def file(tmp_path, table):
    return write(tmp_path / "data.arrow", table, 30)


@pytest.fixture(scope="session")
def big_file(tmp_path_factory):
    """Far more than fits between the command and a reader that has stopped reading."""
    table = pa.table({"id": pa.array(range(3_000_000))})
    return write(tmp_path_factory.mktemp("big") / "big.arrow", table, 50_000)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")
