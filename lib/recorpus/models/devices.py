"""What this machine offers to models."""

import os
import platform
from contextlib import suppress
from functools import cache
from pathlib import Path

# The second is how WSL exposes a GPU.
_DRIVER_FILES = ("/dev/nvidiactl", "/dev/dxg")


def gpu_count() -> int:
    """Importing torch takes seconds, so it is asked only where there is a driver."""
    if not any(map(os.path.exists, _DRIVER_FILES)):
        return 0
    import torch

    return torch.cuda.device_count()


def hardware(device: str) -> str:
    """The processor and library versions under which results are bit-equal."""
    from importlib.metadata import PackageNotFoundError, version

    libraries = ["torch", "transformers", "tokenizers", "numpy", "vllm"]
    if device == "cuda":
        import torch

        parts = [torch.cuda.get_device_name(), f"CUDA {torch.version.cuda}"]
    else:
        parts = [_processor()]
        libraries.insert(0, "onnxruntime")
    for library in libraries:
        with suppress(PackageNotFoundError):
            parts.append(f"{library} {version(library)}")
    return ", ".join(parts)


def cache_folder() -> Path:
    """Where what can be recomputed is kept. Deleting it costs only time."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "recorpus"


def has_exact_signed_bytes() -> bool:
    """Before VNNI, x86 saturates at 16 bits when it multiplies unsigned by signed bytes."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return not is_x86 or "_vnni" in _processor_facts().get("flags", "")


def _processor() -> str:
    facts = _processor_facts()
    if "model name" not in facts:
        return f"{platform.system()} {platform.machine()} {facts.get('CPU part', '')}".strip()
    # Virtual machines give one name to several generations.
    return f"{facts['model name']} (family {facts.get('cpu family')} model {facts.get('model')})"


@cache
def _processor_facts() -> dict[str, str]:
    try:
        first = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    except OSError:
        return {}
    pairs = (line.partition(":") for line in first.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}
