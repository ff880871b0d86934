"""What `evaluate` does with all the tallies. It runs on the driver, which has them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from prefect import task

from textspot.base import ImageReader
from textspot.evaluation.comparison import Comparison
from textspot.storage.store import Store
from textspot.storage.tables import store_table
from textspot.tasks.worker.options import ON_DRIVER

if TYPE_CHECKING:
    import xarray

    from textspot.evaluation.report import Gallery


@task(**ON_DRIVER)
def store_scores(store: Store, prefix: str, table: "xarray.Dataset", on_damage: Callable[[str], None]) -> str:
    return store_table(store, prefix, table, on_damage)


@task(**ON_DRIVER)
def write_report(
    folder: Path,
    comparison: Comparison,
    systems: Mapping[str, ImageReader],
    galleries: Mapping[str, "Gallery"],
    failures: Mapping[str, str],
) -> Path:
    from textspot.evaluation import report

    return report.write_report(folder, comparison, systems, galleries, failures)
