import pickle

import nncc
import pytest

torch = pytest.importorskip("torch")


class Network(torch.nn.Module):  # type: ignore[name-defined]
    def __init__(self):
        super().__init__()
        layers = torch.nn.Linear(4, 3), torch.nn.BatchNorm1d(3), torch.nn.Dropout()
        self.layers = torch.nn.Sequential(*layers)

    def forward(self, x, shift):
        return self.layers(x) + shift


def test_a_module_in_training_is_exported_for_inference_and_left_as_it_was(tmp_path):
    module, inputs = Network(), {"x": torch.randn(2, 4), "shift": torch.randn(3)}
    module.layers[0].eval()
    options = {"dynamic_shapes": {"x": {0: "batch"}, "shift": None}, "output_names": ["y"]}
    model = nncc.from_torch(module, inputs, {"batch": (1, 8)}, **options)
    assert [each.training for each in module.layers] == [False, True, True]

    inputs["x"] = torch.randn(4, 5).T
    wanted = module.eval()(**inputs).detach()
    for each in model, pickle.loads(pickle.dumps(model)):
        torch.testing.assert_close(torch.from_numpy(each(**inputs)["y"]), wanted)
    assert model.build(tmp_path).name == "libnetwork.a"


def test_one_example_and_tensors_of_pytorch(library):
    module, x = torch.nn.Linear(4, 3), torch.randn(2, 4)
    model, y = nncc.from_torch(module, x), torch.empty(2, 3)
    model.bind(x, **dict.fromkeys(model.outputs, y))()
    torch.testing.assert_close(y, module(x).detach())
    with pytest.raises(TypeError, match="has the type bfloat16, but 'linear' takes float32"):
        model(x.bfloat16())
    with pytest.raises(ValueError, match="'input' cannot be read: its negation is pending"):
        model(torch.complex(x, x).conj().imag)
    with pytest.raises(ValueError, match="'input' cannot be read: .*detach"):
        model(x.requires_grad_())
