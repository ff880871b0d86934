"""Run a trained network."""

import numpy as np
import onnxruntime

from textspot.threads import thread_count


class Network:
    def __init__(self, graph: np.ndarray) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.log_severity_level = 3
        # Every image has its own size: plans kept for each would grow for ever.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        """One image as channels×rows×columns, to its output in the same order."""
        return self._session.run(None, {self._input: np.ascontiguousarray(planes[None], np.float32)})[0][0]
