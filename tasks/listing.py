"""Finding what a flow's arguments stand for."""

from collections.abc import Sequence

from prefect import task

from textspot.datasets import Dataset, open_dataset
from textspot.errors import TextspotError, UsageError
from textspot.io.files import Location, is_on_web
from textspot.io.inputs import Input, PassedOver, expand
from textspot.storage.store import Store
from textspot.tasks.worker import model_plugin
from textspot.tasks.worker.options import ON_DRIVER, ON_WORKER, prepare_worker
from textspot.tasks.worker.pages import Listing, list_paths
from textspot.tasks.worker.sandbox import ATTEMPTS, Died


@task(**ON_WORKER)
def list_inputs(store: Store, paths: Sequence[str | Input], folder: str, may_be_empty: bool) -> Listing:
    """It runs in the sandbox, which can change to the driver's `folder` without moving other tasks."""
    prepare_worker(store)
    with model_plugin.borrowed_sandbox() as sandbox:
        for _ in range(ATTEMPTS):
            try:
                (listing,) = sandbox.stream(list_paths, paths, folder, may_be_empty)
                return listing
            except Died as death:
                cause = str(death)
    raise TextspotError(f"listing the inputs crashed the worker ({cause})")


@task(**ON_DRIVER)
def list_photos(arguments: Sequence[Location]) -> tuple[list[Input], PassedOver]:
    """Images that a data set can name, each once."""
    if "-" in arguments:
        raise UsageError("a data set cannot name standard input; save the photo as a file")
    passed_over = PassedOver()
    photos = {photo.file.location: photo for photo in expand(arguments, passed_over=passed_over)}
    for location in filter(is_on_web, photos):
        raise UsageError(f"{location}: a data set cannot name a photo on the web; download it first")
    for photo in photos.values():
        if photo.is_pdf:
            passed_over.add(photo.file.location)
    return [photo for photo in photos.values() if not photo.is_pdf], passed_over


@task(**ON_DRIVER)
def open_datasets(locations: Sequence[Location], only: Location | Sequence[Location] = ()) -> list[Dataset]:
    """It runs on the driver, which needs every label."""
    return [open_dataset(location, only=only) for location in locations]
