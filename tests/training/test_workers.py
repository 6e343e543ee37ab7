"""One run in several processes, and on several hosts."""

import os
import shlex
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from paynme_env._util.workers import WorkerError
from paynme_training import Run, resume, start, train
from support.hosts import loopback_only
from support.small import flags, same_arrays, tiny

pytestmark = pytest.mark.slow
PATHS = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
# Two hosts, joined by one cable, inside a namespace that has no other way out.
TWO_HOSTS = """
set -e
unshare --net sleep 120 & other=$!
trap 'kill $other' EXIT
while [ "$(readlink /proc/$other/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.01; done
there="nsenter --net=/proc/$other/ns/net"
ip link add cable type veth peer name cable netns $other
ip address add 192.0.2.1/24 dev cable; ip link set cable up; ip link set lo up
$there sh -c 'ip address add 192.0.2.2/24 dev cable; ip link set cable up; ip link set lo up'
(cd second && $there {torchrun} --node-rank 1 {command}) & second=$!
(cd first && {torchrun} --node-rank 0 {command})
wait $second
"""


def helpers():
    return [own for own in psutil.Process().children() if "paynme_training" in str(own.cmdline())]


def test_a_seed_gives_the_same_weights_here_and_on_two_hosts(tmp_path):
    changes = {"opponent": "self", "pool_share": 0.5, "pool_every": 256, "clone": "greedy"}
    here = train(tiny(workers=2, **changes), tmp_path / "here", False)
    alone = train(tiny(workers=1, **changes), tmp_path / "alone", False)
    assert here.steps == alone.steps == 512 and not helpers()
    assert not same_arrays(here._checkpoint.weights, alone._checkpoint.weights)

    if not all(map(shutil.which, ("ip", "nsenter"))):
        pytest.skip("two hosts need `ip` and `nsenter`")
    torchrun = f"{shlex.quote(sys.executable)} -m torch.distributed.run --nnodes 2"
    torchrun += " --nproc-per-node 1 --master-addr 192.0.2.1 --master-port 29500"
    command = shlex.join(["-m", "paynme_cli", "train", "--out", "run", *flags(**changes)])
    for host in ("first", "second"):
        (tmp_path / host).mkdir()
    subprocess.run(
        [*loopback_only(), "sh", "-c", TWO_HOSTS.format(torchrun=torchrun, command=command)],
        cwd=tmp_path,
        env=PATHS | {"GLOO_SOCKET_IFNAME": "cable"},
        check=True,
        timeout=110,
    )
    assert same_arrays(Run(tmp_path / "first/run")._checkpoint.weights, here._checkpoint.weights)
    assert not list((tmp_path / "second").iterdir())


def test_a_run_that_loses_a_worker_is_saved_and_goes_on_with_any_number(tmp_path):
    def kill_one(local, _):
        if local["self"].num_timesteps == 544:
            (helper,) = helpers()
            assert not helper.net_connections()
            helper.kill()
        return True

    network = "support.nets:Plain"
    with pytest.raises(WorkerError, match=r"was lost.*exit status -9.*can be resumed"):
        train(tiny(workers=2, steps=2048, policy=network), tmp_path, False, kill_one)
    assert Run(tmp_path).steps == 512
    assert resume(f"{tmp_path}@{network}", False, workers=1).steps == 2048


def test_no_helper_outlives_a_killed_leader(tmp_path):
    words = ["-m", "paynme_cli", "train", "--out", "run", *flags(workers=2, steps=10**9)]
    with subprocess.Popen([sys.executable, *words], cwd=tmp_path, env=PATHS) as leader:
        while leader.poll() is None and not (tmp_path / "run/tensorboard").exists():
            time.sleep(0.05)
        started = psutil.Process(leader.pid).children()
        leader.kill()
    _, left = psutil.wait_procs(started, timeout=30)
    assert len(started) == 1 and all(own.status() == psutil.STATUS_ZOMBIE for own in left)


@pytest.mark.parametrize(
    ("changes", "workers"),
    [
        ({}, 4),
        ({"threads": 2}, 2),
        ({"num_envs": 256}, 2),
        ({"steps": 150_000}, 1),
        ({"steps": None, "minutes": 1}, 4),
        ({"opponent": "__main__:Mine"}, 1),
        ({"device": "cuda"}, 1),
        ({"workers": 9}, 9),
    ],
    ids=str,
)
def test_by_default_it_takes_the_cores_that_pay(changes, workers, monkeypatch):
    monkeypatch.setattr(start.loky, "cpu_count", lambda: 4)
    settings = tiny(**{"num_envs": 1024, "steps": 10**7} | changes)
    assert start._workers(settings, 0, alone=False) == workers


def test_more_workers_than_matches_are_refused(tmp_path):
    with pytest.raises(ValueError, match="33 workers cannot share 32"):
        train(tiny(workers=33), tmp_path, False)
