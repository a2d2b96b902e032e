import os
import subprocess
import sys
from pathlib import Path

from platforms.jvm import use_java

_COMPARE = """
import sys
from pathlib import Path

from recorpus.corpus import session
from recorpus.store.store import Store
from sql.engines import assert_equal_export, on_spark, printed

spark = session.start("local[1]", 1, False)
spark.conf.set("spark.sql.codegen.wholeStage", False)  # Compiling takes longer than a few rows do.
found = printed(Store(sys.argv[1]), "spark")
assert "VERSION AS OF" in found.script()
assert_equal_export(on_spark(found, spark), Path(sys.argv[2]))
"""


def test_on_the_jvm_views_have_the_exports_rows(full, tmp_path, monkeypatch):
    use_java(monkeypatch)
    subprocess.run(
        [sys.executable, "-c", _COMPARE, full.uri, full.exports[2]],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        check=True,
    )
