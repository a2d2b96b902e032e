"""The MultiHop-RAG news articles (Tang and Yang, 2024; ODC-BY 1.0), which are not in this project.

They are looked for in `../shared`, or where RECORPUS_SHARED points, with the script that lays them
out as files and changes them.
"""

import importlib.util
import json
import os
from pathlib import Path
from types import ModuleType

SHARED = Path(os.environ.get("RECORPUS_SHARED") or Path(__file__).resolve().parents[2] / "shared")


def records(name: str) -> list[dict]:
    path = SHARED / "data" / "multihop" / f"{name}.jsonl"
    if not path.exists():
        raise SystemExit(f"{path} is missing. Set RECORPUS_SHARED to the folder that holds data/.")
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def articles() -> list[str]:
    return [f"# {row['title']}\n\n{row['body']}\n" for row in records("articles")]


def churn() -> ModuleType:
    spec = importlib.util.spec_from_file_location("churn", SHARED / "tools" / "churn.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
