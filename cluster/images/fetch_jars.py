"""Copy into a folder the jars that the corpus job needs and Spark does not ship. Needs Maven."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyspark

from recorpus.corpus.jvm import DELTA_PACKAGE, S3_PACKAGE

_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_COORDINATES = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"


def project(*packages: str) -> str:
    dependencies = "".join(
        f"<dependency>{_COORDINATES.format(*package.split(':'))}</dependency>"
        for package in packages
    )
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{_COORDINATES.format('recorpus', 'jars', 0)}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def artifact(jar: Path) -> str:
    return re.split(r"-\d", jar.name)[0]


def fetch(target: Path) -> None:
    shipped = set(map(artifact, Path(pyspark.__path__[0], "jars").glob("*.jar")))
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(project(DELTA_PACKAGE, S3_PACKAGE))
        options = ["--batch-mode", "--quiet", "--strict-checksums", "-DincludeScope=runtime"]
        subprocess.run(["mvn", *options, _COPY], cwd=folder, check=True)
        for jar in Path(folder, "target/dependency").glob("*.jar"):
            # A second version of a library could hide the one that Spark was built with.
            if artifact(jar) not in shipped:
                shutil.move(jar, target / jar.name)


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
