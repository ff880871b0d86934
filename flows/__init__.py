"""The Prefect flows. Each starts its own server and cluster unless it is given them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_args

import textspot.tasks  # noqa: F401 (it turns Prefect's telemetry off)

if TYPE_CHECKING:
    from textspot.flows.batch_flow import batch as batch
    from textspot.flows.demo_flow import demo as demo
    from textspot.flows.evaluate_flow import evaluate as evaluate
    from textspot.flows.train_flow import train as train

# The flows that can run on a schedule.
FlowName = Literal["batch", "train", "evaluate"]

__all__ = [*get_args(FlowName), "demo"]


def __getattr__(name: str) -> Any:
    # Imported on first use: workers import the training plans and have no need of the flows.
    if name in __all__:
        return getattr(import_module(f"textspot.flows.{name}_flow"), name)
    raise AttributeError(f"module 'textspot.flows' has no attribute {name!r}")
