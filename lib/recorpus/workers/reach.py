"""Tells at once that a cluster is not there. Its own client would retry for minutes."""

import socket
from urllib.parse import urlsplit

from recorpus.errors import RecorpusError, UsageError

_PATIENCE_SECONDS = 20


def require_listening(setting: str, address: str, usual_port: int) -> None:
    try:
        url = urlsplit(address if "://" in address else f"//{address}")
        host, port = url.hostname, url.port or usual_port
    except ValueError as error:
        raise UsageError(f"Setting {setting} is not an address: {error}.") from None
    try:
        socket.create_connection((host, port), _PATIENCE_SECONDS).close()
    except OSError as error:
        raise RecorpusError(
            f"Nothing answers at {host}:{port}: {error.strerror or error}. Check {setting}, and "
            "that the cluster is running."
        ) from None
