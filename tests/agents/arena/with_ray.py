"""Starts a Ray cluster and runs a `paynme` command on it. test_workers.py runs this script.

Ray looks for outside addresses when it starts, so this refuses to go on unless it is in a network
namespace that has nothing but loopback.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import types
from pathlib import Path

SKIP = 77
SET_INTERFACE_FLAGS, UP_AND_RUNNING = 0x8914, 0x41


def main():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        print(f"Ray is run only where there is nothing but loopback, and here are {interfaces}")
        return SKIP
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_MODE="disabled")
    import ray

    from paynme_env._util.workers import run_tasks

    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        cluster = ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 * 2**20,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        try:
            address = cluster.address_info["gcs_address"]
            command = [sys.executable, "-m", "paynme_cli", *sys.argv[1:], "--ray", address]
            status, errors = subprocess.run(command).returncode, []
            sys.modules["only_here"] = only_here = types.ModuleType("only_here")
            only_here.Agent = type("Agent", (), {"__module__": "only_here"})
            for task in (lambda number: 1 / number, lambda number: os._exit(1), only_here.Agent):
                try:
                    list(run_tasks(task, [0], ray=address))
                except Exception as error:
                    errors.append(f"{type(error).__name__}: {error}")
            Path("errors.json").write_text(json.dumps(errors))

            def reserved(task):
                return ray.get_runtime_context().get_assigned_resources()

            assert list(run_tasks(reserved, [0], ray=address, threads=64)) == [(0, {"CPU": 2})]
        finally:
            ray.shutdown()
    return status


if __name__ == "__main__":
    sys.exit(main())
