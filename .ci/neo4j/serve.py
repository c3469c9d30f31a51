"""Run a command while a throwaway Neo4j listens on loopback: python .ci/neo4j/serve.py COMMAND...

Needs Java 17 and Maven, which fetches the server. The command finds it in NEO4J_TEST_URL, as the user `neo4j`
with the password NEO4J_TEST_PASSWORD.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import neo4j

PATIENCE_SECONDS = 600
ATTEMPTS = 3
CLASSPATH_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
JAVA_OPTIONS = ["-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
SETTINGS = """
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
server.memory.pagecache.size=128m
db.tx_log.preallocate=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
server.bolt.telemetry.enabled=false
"""


def fetch(home):
    listing = home / "classpath.txt"
    pom = Path(__file__).with_name("pom.xml")
    command = [
        "mvn",
        "--quiet",
        "--batch-mode",
        "--file",
        pom,
        CLASSPATH_GOAL,
        f"-Dmdep.outputFile={listing}",
    ]
    for _ in range(ATTEMPTS):
        if subprocess.run(command, stdout=sys.stderr).returncode == 0:
            return listing.read_text()
    sys.exit("Maven could not fetch Neo4j.")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.kill()  # nothing in the folder is kept, so a clean shutdown would only take time
        process.wait()


def set_password(url, password):
    patient = {"max_transaction_retry_time": PATIENCE_SECONDS, "telemetry_disabled": True}
    with neo4j.GraphDatabase.driver(url, auth=("neo4j", "neo4j"), **patient) as driver:
        change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
        driver.execute_query(change, new=password, database_="system")


def wait_for_start(server, log):
    """The log is read first, so that nothing is sent to a port that another program took meanwhile."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if "Started." in log.read_text():
            return True
        time.sleep(0.5)
    return False


def main(command):
    if not command:
        sys.exit(__doc__)
    if missing := [tool for tool in ("java", "mvn") if not shutil.which(tool)]:
        sys.exit(f"Install Java 17 and Maven: {' and '.join(missing)} is not on the PATH.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with tempfile.TemporaryDirectory(prefix="neo4j-") as folder:
        java = ["java", *JAVA_OPTIONS, "-cp", fetch(Path(folder)), "org.neo4j.server.CommunityEntryPoint"]
        for attempt in range(ATTEMPTS):
            home, port, password = Path(folder, str(attempt)), free_port(), secrets.token_hex(16)
            home.mkdir()
            (home / "neo4j.conf").write_text(SETTINGS.format(port=port))
            log, url = home / "console.log", f"bolt://127.0.0.1:{port}"
            start = [*java, f"--home-dir={home}", f"--config-dir={home}", "--console-mode"]
            with log.open("w") as output, running(start, stdout=output, stderr=output, cwd=home) as server:
                if wait_for_start(server, log):
                    set_password(url, password)
                    variables = {**os.environ, "NEO4J_TEST_URL": url, "NEO4J_TEST_PASSWORD": password}
                    with running(command, env=variables) as process:
                        return process.wait()
            print(log.read_text(), file=sys.stderr)
    sys.exit("Neo4j did not start.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
