"""Waits for a Ray job in the triggerer, where it takes no worker slot."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from airflow.sdk import Connection
from airflow.triggers.base import BaseTrigger, TriggerEvent

from recorpus_airflow.cluster import Cluster

_PATIENCE_SECONDS = 300
_LAST_LINES_SECONDS = 10


class RayJobTrigger(BaseTrigger):
    """Holds the connection's name and not its token, since Airflow stores and logs a trigger."""

    def __init__(self, conn_id: str, job: str, poll_seconds: float) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.conn_id, self.job, self.poll_seconds = conn_id, job, poll_seconds

    def serialize(self) -> tuple[str, dict[str, Any]]:
        fields = {"conn_id": self.conn_id, "job": self.job, "poll_seconds": self.poll_seconds}
        return f"{__name__}.{type(self).__name__}", fields

    async def run(self) -> AsyncIterator[TriggerEvent]:
        cluster = await self._connect()
        ended = asyncio.Event()
        copying = asyncio.create_task(self._copy_log(cluster, ended))
        try:
            await self._wait(cluster)
            ended.set()
            await asyncio.wait([copying], timeout=_LAST_LINES_SECONDS)
        finally:
            copying.cancel()
        yield TriggerEvent(self.job)  # type: ignore[no-untyped-call]

    async def on_kill(self) -> None:
        """Airflow calls this when a user ends the task, and not when the triggerer restarts."""
        await asyncio.to_thread((await self._connect()).stop_job, self.job)

    async def _connect(self) -> Cluster:
        return await asyncio.to_thread(Cluster, await Connection.async_get(self.conn_id))

    async def _wait(self, cluster: Cluster) -> None:
        answered = time.monotonic()
        while True:
            try:
                details = await asyncio.to_thread(cluster.find, self.job)
            except (OSError, RuntimeError) as error:
                if time.monotonic() - answered > _PATIENCE_SECONDS:
                    raise
                self.log.warning("Ray does not answer: %s", error)
            else:
                if details is None or details.status.is_terminal():
                    return
                answered = time.monotonic()
            await asyncio.sleep(self.poll_seconds)

    async def _copy_log(self, cluster: Cluster, ended: asyncio.Event) -> None:
        copied = 0
        while True:
            # Each connection starts from the first line.
            seen, unfinished = 0, ""
            try:
                async for text in cluster.tail_job_logs(self.job):
                    *lines, unfinished = (unfinished + text).split("\n")
                    for line in lines[max(copied - seen, 0) :]:
                        self.log.info("%s", line)
                    seen += len(lines)
                    copied = max(copied, seen)
            except (OSError, RuntimeError, aiohttp.ClientError) as error:
                self.log.warning("The job's log was cut off: %s", error)
            try:
                await asyncio.wait_for(ended.wait(), self.poll_seconds)
                return
            except TimeoutError:
                continue
