"""Find a pretrained model's folder, or download it from the Hugging Face hub."""

import logging
import os
import sys
from pathlib import Path

from textspot.errors import UsageError
from textspot.io.caches import cache_folder, private_cache_folder

OWNER = "PaddlePaddle"
CONFIG, GRAPH = FILES = ("inference.yml", "inference.onnx")


def find(name: str) -> Path | None:
    """The user's folder for a model, whatever it holds; or else ours, if its download was finished."""
    if (own := os.environ.get("TEXTSPOT_MODELS")) and Path(own, name).exists():
        return Path(own, name)
    downloaded = cache_folder() / "models" / name
    return downloaded if all((downloaded / file).is_file() for file in FILES) else None


def fetch(name: str) -> Path:
    return find(name) or _download(name)


def _download(name: str) -> Path:
    # Read as the library is imported. Xet, its other way to download, writes outside our cache.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    from huggingface_hub import constants, hf_hub_download

    # It would log each retry, and the error below says it all.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    folder = private_cache_folder() / "models" / name
    print(f"textspot: downloading {OWNER}/{name} to {folder}", file=sys.stderr)
    try:
        for file in FILES:
            # Each file gets its name only once it is whole. The models are public, so no token is sent.
            hf_hub_download(f"{OWNER}/{name}", file, local_dir=folder, token=False)
    # Each major version of the library lets through the errors of another HTTP client.
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
        place = Path(os.environ.get("TEXTSPOT_MODELS") or "$TEXTSPOT_MODELS", name)
        raise UsageError(
            f"cannot download {name} ({cause}); put {GRAPH} and {CONFIG} from "
            f"{constants.ENDPOINT}/{OWNER}/{name} into {place}/"
        ) from error
    return folder
