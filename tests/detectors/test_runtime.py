import copy

import pytest
import torch
from torch import nn
from torchvision.ops import FrozenBatchNorm2d

from fuselabel.errors import InputError
from fuselabel_workers.detectors import runtime, settings
from fuselabel_workers.detectors.runtime import cpu, halving


class Net(nn.Module):
    def __init__(self, channels=8):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, channels, 8, stride=8),
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(),
        )

    def forward(self, images):
        return (self.layers(images),)


class BakesInItsSize(Net):
    def forward(self, images):
        return (self.layers(images) * int(images.shape[3]),)


class Resamples(Net):
    """As RF-DETR does with its position embeddings."""

    def forward(self, images):
        features = self.layers(images)
        return (nn.functional.interpolate(features, (11, 11), mode="bicubic", antialias=True),)


def converted(module, key):
    network = runtime.accelerate(module, key, resizable=True)
    for _ in range(cpu.CALLS_BEFORE_CONVERTING):
        network(torch.rand(1, 3, 240, 240))
        assert network.compiled is None
    network(torch.rand(1, 3, 240, 240))
    return network


def assert_faithful(network, module, *size, atol=1e-4):
    images = torch.rand(2, 3, *size)
    torch.testing.assert_close(network(images), module(images), atol=atol, rtol=0)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSELABEL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_winograd_tiles_give_the_convolution_at_every_size(cache):
    module = Net(channels=128)
    network = converted(module, "wide")
    assert "DepthToSpace" in next(cache.rglob("*.xml")).read_text()
    for size in [(8, 8), (16, 56), (24, 64), (104, 40)]:
        assert_faithful(network, module, *size)


def test_antialiased_bicubic_resizing_survives_conversion():
    module = Resamples()
    network = converted(module, "resamples")
    assert network.compiled is not None
    assert_faithful(network, module, 64, 48)


def test_the_next_process_starts_from_the_cache_but_other_weights_do_not():
    module = Net()
    converted(module, "a")
    for key, cached in (("a", True), ("b", False)):
        network = runtime.accelerate(module, key, resizable=True)
        assert_faithful(network, module, 64, 48)
        assert (network.compiled is not None) == cached


def test_a_damaged_cache_is_rebuilt(cache):
    module = Net()
    converted(module, "a")
    next(cache.rglob("*.bin")).write_bytes(b"short")
    network = converted(module, "a")
    assert network.compiled is not None
    assert_faithful(network, module, 64, 48)


def test_a_cache_that_cannot_be_written_costs_only_the_caching(cache):
    cache.touch()
    assert converted(Net(), "a").compiled is not None


def test_a_network_that_converts_wrongly_stays_in_torch(caplog):
    module = BakesInItsSize()
    network = converted(module, "a")
    assert network.compiled is None
    assert "off by" in caplog.text
    assert_faithful(network, module, 64, 48)


def test_bfloat16_is_asked_for_where_the_processor_has_it(cache, monkeypatch):
    monkeypatch.setenv("FUSELABEL_PRECISION", "auto")
    monkeypatch.setattr(cpu, "_has_bfloat16", lambda: True)
    module = Net()
    assert_faithful(converted(module, "a"), module, 64, 48, atol=0.05)
    assert 'value="bf16"' in next(cache.rglob("*.xml")).read_text()


def test_rows_come_back_in_order_however_shapes_are_mixed():
    inputs = [(torch.full((1, 1 + index % 3), index),) for index in range(30)]
    sizes = []

    def start(batch):
        sizes.append(len(batch))
        return (batch,)

    assert runtime.by_shape(start, lambda rows: rows[:, 0].tolist(), inputs) == list(range(30))
    assert sizes == [8, 8, 8, 2, 2, 2]


@torch.no_grad()
def test_preparing_for_half_precision_keeps_the_outputs():
    torch.manual_seed(0)
    module = nn.Sequential(
        *(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.BatchNorm2d(8)),
        *(nn.Conv2d(8, 8, 3, bias=False), FrozenBatchNorm2d(8), nn.GroupNorm(2, 8)),
    ).eval()
    for tensor in module.state_dict().values():
        if tensor.dim() == 1:
            tensor.uniform_(0.5, 1.5)
    images = torch.rand(2, 3, 16, 20)
    expected = copy.deepcopy(module)(images)
    halved = halving.halved(module, (images,)).float()
    # The norm that follows a ReLU has no convolution to go into.
    assert [isinstance(halved[index], nn.Identity) for index in (1, 3, 5)] == [True, False, True]
    torch.testing.assert_close(halved(images), expected, atol=0.01, rtol=0)
    torch.testing.assert_close(module(images), expected)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("FUSELABEL_THREADS", settings.thread_count),
        ("FUSELABEL_PRECISION", settings.full_precision),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, read):
    monkeypatch.setenv(name, "many")
    with pytest.raises(InputError, match=f"{name} must be"):
        read()
