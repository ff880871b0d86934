import numpy as np
import pytest

from textspot.models import Model
from textspot.nets.runtime import Network

pytestmark = pytest.mark.needs("torch", "onnx")


def used_net(kind, shape):
    """With gains of both signs, and one that has died."""
    import torch

    from textspot.nets import architecture

    torch.manual_seed(0)
    net, examples = getattr(architecture, kind)(5), torch.randn(8, *shape)
    with torch.no_grad():
        for module in net.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.momentum = 1
                module.weight[:2] = torch.tensor([0.0, -0.7])
                module.bias.normal_(0.2, 0.2)
        net(examples)
    return net.eval().requires_grad_(False), examples


@pytest.mark.parametrize(("kind", "shape"), [("DetectorNet", (3, 128, 192)), ("ReaderNet", (1, 32, 200))])
def test_the_graph_and_its_weights_answer_as_the_network_does(kind, shape):
    from textspot.nets.training import onnx_export, trainer

    net, examples = used_net(kind, shape)
    exact, rounded = net(examples[:1])[0].numpy(), onnx_export.export_graph(net, examples)
    assert np.std(Network(rounded)(examples[0].numpy()) - exact) < 0.15 * exact.std()
    again = type(net)(5).eval().requires_grad_(False)
    trainer.load_weights(again, onnx_export.weights_of(rounded))
    assert np.std(again(examples[:1])[0].numpy() - exact) < 0.1 * exact.std()


def test_passing_errors_on_beats_rounding_each_weight_alone():
    import torch
    from torch.nn.functional import conv2d

    from textspot.nets.training.quantization import quantized_weights

    torch.manual_seed(0)
    conv = torch.nn.Conv2d(8, 8, 3, bias=False).requires_grad_(False)
    inputs = torch.rand(4, 8, 20, 20) + 3 * torch.rand(4, 1, 20, 20)
    quantized, weight_scales = quantized_weights(conv, inputs)
    errors = [
        conv2d(inputs, whole * weight_scales - conv.weight).square().mean()
        for whole in (quantized, (conv.weight / weight_scales).round())
    ]
    assert errors[0] < errors[1] / 2


@pytest.mark.parametrize("part", ["net_detector", "net_reader"])
def test_no_shipped_weight_can_overflow_a_cpu_without_vnni(part):
    import onnx

    tensors = onnx.load_from_string(Model.load().weights(part)["graph"].tobytes()).graph.initializer
    whole = [onnx.numpy_helper.to_array(each) for each in tensors if each.data_type == onnx.TensorProto.INT8]
    assert 0 < 2 * 255 * max(int(np.abs(weights).max()) for weights in whole) < 2**15
