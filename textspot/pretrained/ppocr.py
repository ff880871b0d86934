"""A PP-OCR model's folder, checked and turned into plain arrays like our own parts' weights."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import yaml

from textspot.errors import UsageError
from textspot.pretrained.hub import CONFIG, GRAPH
from textspot.stages import Arrays


def load(folder: Path) -> Arrays:
    """The folder's name says whether it should hold a detector or a recogniser."""
    is_detector = "_det_" in folder.name
    kind = "detection" if is_detector else "recognition"
    with _blaming(folder / CONFIG, kind):
        config = yaml.load((folder / CONFIG).read_bytes(), yaml.CSafeLoader)
        arrays = _detector_arrays(config) if is_detector else _reader_arrays(config)
    with _blaming(folder / GRAPH, kind):
        graph = (folder / GRAPH).read_bytes()
        if is_detector:
            _check_detector(graph)
        else:
            _check_reader(graph, arrays)
    return {"graph": np.frombuffer(graph, np.uint8), **arrays}


@contextmanager
def _blaming(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    # onnxruntime's errors have no nearer base.
    except Exception as error:
        said = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:160]
        raise UsageError(
            f"{path}: the file is damaged, or not of a PP-OCR {kind} model ({said}); "
            "replace it, or delete its folder to download it again"
        ) from error


def _transform(config: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return {key: value for step in config["PreProcess"]["transform_ops"] for key, value in step.items()}[name]


def _detector_arrays(config: Mapping[str, Any]) -> Arrays:
    normalising, decoding = _transform(config, "NormalizeImage"), config["PostProcess"]
    return {
        **{name: np.array(normalising[name], np.float32).reshape(3) for name in ("mean", "std")},
        **{name: np.array(float(decoding[name])) for name in ("thresh", "box_thresh")},
    }


def _reader_arrays(config: Mapping[str, Any]) -> Arrays:
    _, height, _ = _transform(config, "RecResizeImg")["image_shape"]
    # The network's classes are CTC's blank, these, and the space.
    alphabet = [str(char) for char in config["PostProcess"]["character_dict"]]
    return {"height": np.array(int(height)), "alphabet": np.array(alphabet)}


def _check_detector(graph: bytes) -> None:
    if _trial_output(graph, 32).shape != (1, 1, 32, 32):
        raise ValueError("it gives no map of the image")


def _check_reader(graph: bytes, arrays: Arrays) -> None:
    output = _trial_output(graph, int(arrays["height"]))
    if output.ndim != 3 or output.shape[2] != len(arrays["alphabet"]) + 2:
        raise ValueError(f"it does not give the {len(arrays['alphabet'])} characters of {CONFIG}")


def _trial_output(graph: bytes, side: int) -> np.ndarray:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # Optimising takes longer than this one run.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)
    noise = np.random.default_rng(0).uniform(-1, 1, (1, 3, side, side)).astype(np.float32)
    output = session.run(None, {session.get_inputs()[0].name: noise})[0]
    if not (abs(output - 0.5) < 0.501).all():
        raise ValueError("it gives no probabilities")
    return output
