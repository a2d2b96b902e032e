"""Keeps every measured process on this machine, with its telemetry off."""

import os
from pathlib import Path


def isolate() -> None:
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    for name in [name for name in os.environ if name.startswith(("AWS_", "RAY_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        COCOINDEX_DISABLE_USAGE_TRACKING="1",
        DO_NOT_TRACK="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        LANGSMITH_TRACING="false",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_USAGE_STATS_ENABLED="0",
        SPARK_LOCAL_IP="127.0.0.1",
    )


def scratch_home(folder: Path) -> dict[str, str]:
    """Ray asks the cloud's metadata address where it is, unless this file in its home says."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    return {"HOME": str(folder)}
