"""The reference implementations, from the jars of the installed `pyspark`: one JVM for each, for all tests.

A test that takes `java` or `spark` is skipped where they cannot run, or fails if FORMATLAB_REQUIRE_JAVA is set.
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def needs_java():
    """The folder of jars. As a marker: `pytest.mark.usefixtures("needs_java")`."""
    pyspark = find_spec("pyspark")
    if pyspark is None or not (shutil.which("java") and shutil.which("javac")):
        (pytest.fail if os.environ.get("FORMATLAB_REQUIRE_JAVA") else pytest.skip)(
            "needs pyspark and a JDK, 17 or newer"
        )
    return Path(pyspark.origin).parent / "jars"


@pytest.fixture(scope="session")
def java(needs_java):
    """Runs one command of Oracle.java, and gives the lines of its answer."""
    quick_start = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    command = ["java", *quick_start, "-Xmx1g", "-cp", needs_java / "*", Path(__file__).with_name("Oracle.java")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def ask(*arguments):
            print(*arguments, sep="\t", file=process.stdin, flush=True)
            status = process.stdout.readline()
            assert status.startswith("ok "), status or "the JVM has stopped"
            return [process.stdout.readline()[:-1] for _ in range(int(status[3:]))]

        yield ask


@pytest.fixture(scope="session")
def spark(needs_java, tmp_path_factory):
    """A session in local mode that listens on loopback alone."""
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()
