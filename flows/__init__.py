"""The Prefect flows. Each starts its own server and cluster unless it is given them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_args

import textspot.tasks  # noqa: F401 (it turns Prefect's telemetry off)

if TYPE_CHECKING:
    from textspot.flows.batch_flow import batch as batch
    from textspot.flows.demo_flow import demo as demo
    from textspot.flows.evaluate_flow import evaluate as evaluate
    from textspot.flows.label_flow import label as label
    from textspot.flows.train_flow import train as train
    from textspot.tasks.stage_cache.views import open_kept as open_kept
    from textspot.tasks.stage_cache.views import open_stage as open_stage

# The flows that can run on a schedule.
FlowName = Literal["batch", "label", "train", "evaluate"]

_HOMES = {
    **{name: f"textspot.flows.{name}_flow" for name in (*get_args(FlowName), "demo")},
    **dict.fromkeys(("open_kept", "open_stage"), "textspot.tasks.stage_cache.views"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Imported on first use: workers import the training plans and have no need of the flows.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'textspot.flows' has no attribute {name!r}")
