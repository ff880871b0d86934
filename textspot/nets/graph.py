"""A network as ONNX bytes and back. Large weights are stored in 8 bits, and computed with in 32."""

import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

_SMALLEST_PACKED = 8000


def to_graph(net: torch.nn.Module, example: torch.Tensor, free_sides: dict[int, object]) -> np.ndarray:
    """`free_sides` gives the input's axes that may have any length."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Unoptimised, so that the weights keep their names; onnxruntime optimises on loading.
        program = torch.onnx.export(
            net.cpu().to(memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
            (example,),
            input_names=["image"],
            dynamic_shapes=[free_sides],
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    source = program.model_proto.graph
    nodes, tensors = [], []
    for tensor in source.initializer:
        name, values = tensor.name, numpy_helper.to_array(tensor)
        if values.size < _SMALLEST_PACKED:
            tensors.append(numpy_helper.from_array(values, name))
            continue
        step = np.abs(values).max((1, 2, 3), keepdims=True).clip(1e-12) / 127
        tensors.append(numpy_helper.from_array((values / step).round().astype(np.int8), f"{name}:levels"))
        tensors.append(numpy_helper.from_array(step.astype(np.float32), f"{name}:step"))
        nodes.append(
            helper.make_node("Cast", [f"{name}:levels"], [f"{name}:float"], to=onnx.TensorProto.FLOAT)
        )
        nodes.append(helper.make_node("Mul", [f"{name}:float", f"{name}:step"], [name]))
    # The exporter's notes hold the paths of the machine that trained.
    for item in (*source.node, *source.input, *source.output):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    graph = helper.make_graph([*nodes, *source.node], "net", source.input, source.output, tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    return np.frombuffer(model.SerializeToString(), np.uint8)


def weights_of(graph: np.ndarray) -> dict[str, torch.Tensor]:
    stored = {
        item.name: numpy_helper.to_array(item)
        for item in onnx.load_from_string(graph.tobytes()).graph.initializer
    }
    for name in [name.removesuffix(":levels") for name in stored if name.endswith(":levels")]:
        stored[name] = stored.pop(f"{name}:levels") * stored.pop(f"{name}:step")
    return {name: torch.tensor(values) for name, values in stored.items()}
