"""A child process that calls functions for its parent, and never outlives it.

`multiprocessing` would import the user's main module again, which breaks a script without a main
guard, and its children survive `kill -9` of their parent.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from recorpus.startup import collect_seldom

T = TypeVar("T")

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from recorpus.workers.process import serve; serve(*map(int, sys.argv[2:]))"
)
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


class WorkerDied(Exception):
    def __init__(self, cause: str, signum: int | None = None) -> None:
        super().__init__(cause)
        self.signum = signum


class Process:
    """Starts when first needed, and again after it has died. One call at a time."""

    def __init__(self, env: Mapping[str, str] | None = None, output: int = 2) -> None:
        """`output` takes all that the child prints, which keeps standard output for results."""
        self._env, self._output = env or {}, output
        self._child: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def ready(self) -> None:
        with self._lock:
            if self._closed:
                raise WorkerDied("the run is over")
            if self._child:
                return
            (self._channel, channel), (pulse, self._pulse) = Pipe(), Pipe(duplex=False)
            with channel, pulse:
                inherited = (channel.fileno(), pulse.fileno())
                self._child = subprocess.Popen(
                    [
                        sys.executable,
                        "-P",
                        "-c",
                        _START,
                        json.dumps(sys.path),
                        *map(str, inherited),
                    ],
                    env=os.environ | dict(self._env),
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                    pass_fds=inherited,
                    start_new_session=True,  # Ctrl-C is for the driver alone.
                )

    def call(self, function: Callable[..., T], *args: object, timeout: float | None = None) -> T:
        self.ready()
        try:
            self._channel.send((function, args))
            if timeout is not None and not self._channel.poll(timeout):
                self.stop()
                raise WorkerDied(f"it gave no answer in {timeout:.0f} seconds")
            error, result = self._channel.recv()
        except (EOFError, OSError):
            code = self.stop()
            if code < 0:
                raise WorkerDied(f"it was ended by {signal.Signals(-code).name}", -code) from None
            raise WorkerDied(f"it exited with status {code}") from None
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def stop(self) -> int:
        with self._lock:
            child, self._child = self._child, None
            if not child:
                return 0
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            self._pulse.close()
            return child.wait()

    def close(self) -> None:
        self._closed = True
        self.stop()


def serve(channel_fd: int, pulse_fd: int) -> None:
    collect_seldom()
    for descriptor in (channel_fd, pulse_fd):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=_die_with_parent, args=(pulse_fd,), daemon=True).start()
    channel: Connection[Any, Any] = Connection(channel_fd)
    with suppress(EOFError, ConnectionError):
        while True:
            channel.send_bytes(_answer(channel.recv_bytes()))


def _answer(request: bytes) -> bytes:
    try:
        function, args = pickle.loads(request)
        del request
        return pickle.dumps((None, function(*args)))
    except Exception as error:
        trace = traceback.format_exc()
        try:
            error.add_note(trace)
            pickle.loads(reply := pickle.dumps((error, None)))
        except Exception:
            reply = pickle.dumps((RuntimeError(trace), None))
        return reply


def _die_with_parent(pulse_fd: int) -> None:
    os.read(pulse_fd, 1)  # Nothing is ever written, so this returns when the parent is gone.
    os.killpg(0, signal.SIGKILL)
