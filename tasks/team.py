"""One step on several workers at once, as a PyTorch process group over the cluster's own connections.

Gloo and NCCL would listen on ports that anyone may join or read. These connections have Dask's TLS, if the
cluster has it. Only the leader is a task of the flow: if it dies, Dask runs it again and it finds a new team.
"""

import asyncio
import queue
import secrets
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil
import torch
from distributed import Client, Worker, get_client, get_worker
from distributed.comm import Comm, CommClosedError, connect, get_address_host, listen
from distributed.protocol import to_serialize
from distributed.system import MEMORY_LIMIT
from distributed.utils import sync
from torch import Tensor
from torch.distributed import ProcessGroup

from textspot.stages import Arrays

# Time for a worker to finish the task that it is on. Who comes later is not waited for.
_JOINING_SECONDS = 40
# A team that keeps breaking gives way to the leader alone, who then meets the fault itself or does not.
_ATTEMPTS = 3
_BYTES_A_MEMBER = 2 * 2**30

Work = Callable[..., Arrays]


class _Team(ProcessGroup):
    """The leader has a connection to each other member, and they have one to it."""

    def __init__(self, worker: Worker, rank: int, size: int, peers: Sequence[Comm]) -> None:
        super().__init__(rank, size)  # type: ignore[call-arg, arg-type]
        self._loop, self._peers = worker.loop, peers

    def allreduce(self, tensors: list[Tensor], _options: object = None) -> None:  # type: ignore[override]
        """A sum, in the order of the ranks, so that a team of one size always gives the same weights."""
        (tensor,) = tensors
        if self.rank():
            self._send(tensor)
        else:
            for theirs in self._receive():
                tensor += theirs.to(tensor.device)
        self.broadcast(tensors)

    def broadcast(self, tensors: list[Tensor], _options: object = None) -> None:  # type: ignore[override]
        """From the leader."""
        (tensor,) = tensors
        if self.rank():
            tensor.copy_(self._receive()[0])
        else:
            self._send(tensor)

    def _send(self, tensor: Tensor) -> None:
        message = {"values": to_serialize(tensor.cpu().numpy().copy())}
        self._with_each_peer(lambda peer: peer.write(message))

    def _receive(self) -> list[Tensor]:
        return [torch.tensor(message["values"]) for message in self._with_each_peer(lambda peer: peer.read())]

    def _with_each_peer(self, act: Callable[[Comm], Any]) -> list[Any]:
        async def together() -> list[Any]:
            return await asyncio.gather(*map(act, self._peers))

        return sync(self._loop, together)


def leading(work: Work, most: int) -> Arrays:
    """Run `work(team=...)` here and on up to `most - 1` other workers. It starts again if one is lost."""
    with _taken_for_a_fit() as worker:
        for _ in range(_ATTEMPTS):
            with _recruited(worker, work, most) as peers:
                if not peers:
                    break
                try:
                    for rank, peer in enumerate(peers, 1):
                        sync(worker.loop, peer.write, {"rank": rank, "size": 1 + len(peers)})
                    return work(team=_Team(worker, 0, 1 + len(peers), peers))
                except CommClosedError:
                    print("A worker has left the fit, which goes on from its checkpoint", file=sys.stderr)
        return work()


@contextmanager
def _taken_for_a_fit() -> Iterator[Worker]:
    """Mark this worker, so that the leader of another fit does not wait for it."""
    worker = get_worker()
    vars(worker)["is_fitting"] = True
    try:
        yield worker
    finally:
        vars(worker)["is_fitting"] = False


@contextmanager
def _recruited(worker: Worker, work: Work, most: int) -> Iterator[list[Comm]]:
    client, token = get_client(), secrets.token_hex(16)
    others = _candidates(client, worker)
    arrivals: queue.SimpleQueue[Comm] = queue.SimpleQueue()

    async def admit(peer: Comm) -> None:
        with suppress(CommClosedError):
            if secrets.compare_digest(str(await peer.read()), token):
                return arrivals.put(peer)
        peer.abort()

    async def start() -> Any:
        address = f"{worker.address.rpartition(':')[0]}:0"
        return await listen(address, admit, **worker.security.get_listen_args("worker"))

    listener = sync(worker.loop, start)
    members = [
        client.submit(
            _follow,
            listener.contact_address,
            token,
            work,
            key=f"join-fit-{token[:8]}{number}",
            workers=others,
            priority=2,
        )
        for number in range(min(len(others), most - 1))
    ]
    peers: list[Comm] = []
    try:
        deadline = time.monotonic() + _JOINING_SECONDS
        with suppress(queue.Empty):
            while len(peers) < len(members):
                peers.append(arrivals.get(timeout=max(deadline - time.monotonic(), 0)))
        worker.loop.add_callback(listener.stop)
        yield list(peers)
    finally:
        while not arrivals.empty():
            peers.append(arrivals.get())
        for peer in peers:
            worker.loop.add_callback(peer.abort)
        for member in members:
            member.release()


def _candidates(client: Client, leader: Worker) -> list[str]:
    """The other workers that are in no fit; of this machine's, as many as its memory holds."""
    # A GPU takes its steps faster than weights travel.
    if torch.cuda.is_available():
        return []
    # As a lambda it travels as code, and no worker has to import PyTorch to answer.
    taken = client.run(lambda dask_worker: vars(dask_worker).get("is_fitting"), on_error="ignore")
    free = sorted(address for address, is_taken in taken.items() if not is_taken)
    here = [address for address in free if get_address_host(address) == get_address_host(leader.address)]
    room = min(psutil.virtual_memory().available, MEMORY_LIMIT) // _BYTES_A_MEMBER - 1
    return [address for address in free if address not in here[max(room, 0) :]]


def _follow(leader: str, token: str, work: Work) -> None:
    # The connection fails if the leader has gone, or has begun without this one.
    with _taken_for_a_fit() as worker, suppress(OSError):
        peer = sync(worker.loop, connect, leader, timeout=3, **worker.security.get_connection_args("worker"))
        try:
            sync(worker.loop, peer.write, token)
            place = sync(worker.loop, peer.read)
            work(team=_Team(worker, place["rank"], place["size"], [peer]))
        finally:
            worker.loop.add_callback(peer.abort)
