"""The libraries that run models. Each back end is named for its library."""

from importlib.util import find_spec

from recorpus.errors import UsageError

_INSTALL = {
    "transformers": "pip install transformers",
    "gliner2": "pip install 'recorpus[gliner2]'",
    "vllm": "pip install vllm beside recorpus, in an environment of its own",
}


def require_backend(backend: str) -> None:
    """Fails if this machine cannot run the back end. Imports nothing."""
    if backend not in _INSTALL:
        raise UsageError(f"Unknown back end {backend!r}. Use one of {', '.join(_INSTALL)}.")
    if find_spec(backend) is None:
        raise UsageError(f"The {backend} back end is not installed: {_INSTALL[backend]}.")
