"""A line fitted by the networks' own trainer. Workers import it from here."""

import os
import signal
from pathlib import Path

import numpy as np
import psutil
import torch

from textspot.nets.training import trainer

STEPS = 400


def open_ports():
    return sum(each.status == psutil.CONN_LISTEN for each in psutil.Process().net_connections())


def fit_line(log, checkpoint, victim=None, team=None):
    """The member whose rank is `victim` is killed once, halfway. `log` gets a line for each start."""
    net, run, first = torch.nn.Conv2d(1, 1, 1), trainer.Run(STEPS, 0, checkpoint, team), []
    net.load_state_dict({name: 0 * value for name, value in net.state_dict().items()})

    def loss_of(forward, _):
        x = torch.randn(8, 1, 1, 1)
        return (forward(x) - (0.1 * x + 0.05)).square().mean()

    def loss_at(step):
        if not first:
            first.append(step)
            with Path(log).open("a") as lines:
                print(run.rank, run.team_size, step, file=lines)
        if run.rank == victim and step > STEPS / 2 and not (mark := Path(f"{log}.killed")).exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return loss_of

    seconds, trainer._CHECKPOINT_SECONDS = trainer._CHECKPOINT_SECONDS, -1 if team else 60
    try:
        trainer.fit(net, loss_at, None, run, continuing=False, batch_share=1)
    finally:
        trainer._CHECKPOINT_SECONDS = seconds
    return {
        "line": np.array([net.weight.item(), net.bias.item()]),
        "listening": np.array(open_ports()),
        "schemes": np.array(
            [peer.peer_address.partition(":")[0] for peer in team._peers] if team else ["none"]
        ),
    }
