"""A trained network as an ONNX graph that computes in 8 bits, and its weights back from that graph."""

import operator
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, fx, nn
from torch.nn import functional

from textspot.nets.architecture import Block, Stem
from textspot.nets.training import quantization

_CONTRIBUTED = "com.microsoft"
_REPEATING = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}


def export_graph(net: nn.Module, examples: Tensor) -> np.ndarray:
    """`examples` is a batch of typical inputs, which the quantization is fitted to."""
    net = net.cpu().to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    writer = _Writer(net, graph=_BlockTracer().trace(net))
    with torch.no_grad():
        writer.run(examples.cpu())
    # Reading does not use the normalisations' own parameters, but further training does.
    for name, values in net.state_dict().items():
        if values.ndim == 1 and name not in writer.tensors:
            writer.constant(name, values)
    image, scores = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, None, None])
        for name in ("light", "head")
    )
    graph = helper.make_graph(writer.nodes, "net", [image], [scores], list(writer.tensors.values()))
    versions = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIBUTED, 1)]
    model = helper.make_model(graph, opset_imports=versions, ir_version=10)
    return np.frombuffer(model.SerializeToString(), np.uint8)


def weights_of(graph: np.ndarray) -> dict[str, Tensor]:
    stored = {
        item.name: numpy_helper.to_array(item)
        for item in onnx.load_from_string(graph.tobytes()).graph.initializer
    }
    for name in [name.removesuffix(":levels") for name in stored if name.endswith(":levels")]:
        stored[name] = stored[f"{name}:levels"] * stored[f"{name}:step"]
    return {name: torch.tensor(values) for name, values in stored.items() if ":" not in name}


class _BlockTracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, Block | Stem | nn.Conv2d)


class _QuantizedTensor(NamedTuple):
    """The graph's names for a tensor of bytes, its scale and its zero; and the scale's value."""

    names: list[str]
    scale: float


class _Writer(fx.Interpreter):
    """Runs the examples through the network, and writes each operation down as it goes.

    The stem and the head, which are small, stay in 32 bits: faint contrasts and box sizes need them.
    """

    def __init__(self, net: nn.Module, graph: fx.Graph) -> None:
        super().__init__(net, graph=graph)
        self.extra_traceback = False
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: dict[str, onnx.TensorProto] = {}
        self._bytes: dict[fx.Node, _QuantizedTensor] = {}

    def run_node(self, node: fx.Node) -> Any:
        values = super().run_node(node)
        layer = self.submodules.get(node.target) if node.op == "call_module" else None  # type: ignore[arg-type]
        sources = [self._bytes[source] for source in node.all_input_nodes if source in self._bytes]
        if isinstance(layer, Stem):
            self._stem(node, layer)
        elif isinstance(layer, Block):
            self._block(node, layer, sources[0], values)
        elif isinstance(layer, nn.Conv2d):
            self._head(node, layer, sources[0])
        elif node.target is operator.add:
            total = self._quantized_as(node, quantization.output_scale(values))
            inputs = [*sources[0].names, *sources[1].names, *total.names[1:]]
            self._write("QLinearAdd", inputs, node.name, domain=_CONTRIBUTED)
        elif node.target is functional.interpolate:
            self._enlargement(node, sources[0])
        elif node.op not in ("placeholder", "output"):
            raise NotImplementedError(f"{node.target} has no 8-bit form")
        return values

    def constant(self, name: str, values: Any, dtype: Any = None) -> str:
        self.tensors[name] = numpy_helper.from_array(np.asarray(values, dtype), name)
        return name

    def _stem(self, node: fx.Node, stem: Stem) -> None:
        gain, bias = _folded(stem.norm)
        self.constant(f"{node.target}.conv.weight", stem.conv.weight.detach())
        weights = self.constant(f"{node.name}:weights", stem.conv.weight * gain[:, None, None, None])
        inputs = ["light", weights, self.constant(f"{node.name}:bias", bias)]
        filtered = self._write("Conv", inputs, f"{node.name}:filtered", **_geometry(stem.conv))
        saturated = self._write("Tanh", [filtered], f"{node.name}:saturated")
        self._write(
            "QuantizeLinear", [saturated, *self._quantized_as(node, 1 / 127, 128).names[1:]], node.name
        )

    def _block(self, node: fx.Node, block: Block, source: _QuantizedTensor, values: Tensor) -> None:
        conv, norm, _ = block
        assert isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
        quantized, weight_scales = quantization.quantized_weights(conv, self.env[node.all_input_nodes[0]])
        gain, bias = _folded(norm)
        signs = torch.where(gain < 0, -1, 1).to(torch.int8)[:, None, None, None]
        # A channel that has all but died must still hold its bias in 32 bits.
        scales = torch.maximum(
            weight_scales.flatten() * gain.abs(), (bias.abs() + 1e-9) / source.scale / 2**30
        )
        self.constant(f"{node.target}.0.weight:step", weight_scales * signs)
        inputs = [
            *source.names,
            self.constant(f"{node.target}.0.weight:levels", quantized * signs),
            self.constant(f"{node.name}:scales", scales),
            self.constant(f"{node.name}:zero_points", np.zeros(len(scales), np.int8)),
            # Bytes stop at zero, which is the ReLU.
            *self._quantized_as(node, quantization.output_scale(values)).names[1:],
            self.constant(f"{node.name}:bias", (bias / scales / source.scale).round(), np.int32),
        ]
        self._write("QLinearConv", inputs, node.name, **_geometry(conv))

    def _enlargement(self, node: fx.Node, source: _QuantizedTensor) -> None:
        factors = self.constant(f"{node.name}:factors", [1, 1, *[node.kwargs["scale_factor"]] * 2], "f")
        self._write("Resize", [source.names[0], "", factors], node.name, **_REPEATING)
        self._bytes[node] = _QuantizedTensor([node.name, *source.names[1:]], source.scale)

    def _head(self, node: fx.Node, head: nn.Conv2d, source: _QuantizedTensor) -> None:
        features = self._write("DequantizeLinear", source.names, f"{node.name}:features")
        weights = [
            self.constant(f"{node.target}.{key}", head.state_dict()[key]) for key in ("weight", "bias")
        ]
        self._write("Conv", [features, *weights], node.name)

    def _quantized_as(self, node: fx.Node, scale: float, zero_point: int = 0) -> _QuantizedTensor:
        names = [
            self.constant(f"{node.name}:step", scale, "f"),
            self.constant(f"{node.name}:zero", zero_point, "B"),
        ]
        self._bytes[node] = _QuantizedTensor([node.name, *names], scale)
        return self._bytes[node]

    def _write(self, operation: str, inputs: list[str], output: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operation, inputs, [output], **attributes))
        return output


def _folded(norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """A settled normalisation as a gain and a bias."""
    assert norm.running_mean is not None and norm.running_var is not None
    gain = norm.weight / (norm.running_var + norm.eps).sqrt()
    return gain, norm.bias - norm.running_mean * gain


def _geometry(conv: nn.Conv2d) -> dict[str, Any]:
    return {"strides": conv.stride, "pads": 2 * conv.padding, "dilations": conv.dilation}
