"""A Ray worker node on the loopback address: ray_node.py NAME CPUS GPUS OBJECT_STORE_BYTES.

`ray start` joins no cluster while Ray is confined to loopback, so this starts a node as Ray's own
one-machine cluster, `ray.cluster_utils`, does.
"""

import os
import signal
import sys
import tempfile

from ray._private.node import Node
from ray._private.parameter import RayParams

if __name__ == "__main__":
    name, cpus, gpus, memory = sys.argv[1:]
    parameters = RayParams(
        gcs_address=os.environ["RAY_ADDRESS"],
        node_name=name,
        # In a shared folder, each node would delete the job's working folder to unpack its own.
        temp_dir=tempfile.mkdtemp(prefix="", dir=os.environ["RAY_TMPDIR"]),
        num_cpus=int(cpus),
        num_gpus=int(gpus),
        object_store_memory=int(memory),
        include_log_monitor=False,  # type: ignore[arg-type]
        node_manager_port=0,
        min_worker_port=0,
        max_worker_port=0,
        dashboard_agent_listen_port=0,
    )
    node = Node(parameters, head=False)
    signal.pause()
