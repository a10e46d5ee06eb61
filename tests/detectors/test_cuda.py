"""These need a GPU, and are skipped without one."""

import numpy as np
import pytest
import torch

from fuselabel_workers.detectors import load_detector, run_bank, runtime
from tests.detectors.support import png
from tests.detectors.test_torchvision import random_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(autouse=True)
def _on_the_gpu(monkeypatch):
    monkeypatch.setenv("FUSELABEL_DEVICE", "cuda")
    monkeypatch.setenv("FUSELABEL_PRECISION", "auto")
    runtime.device.cache_clear()
    yield
    runtime.device.cache_clear()
    torch.cuda.set_per_process_memory_fraction(1.0)


class CachesItsGrid(torch.nn.Module):
    """As YOLO heads do, it keeps a tensor for the last size only."""

    def __init__(self, gain=1.0):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3, 1, 1), torch.nn.BatchNorm2d(8))
        self.layers[0].weight.data *= gain
        self.grid = torch.empty(0)

    def forward(self, images):
        if len(self.grid) != images.shape[3]:
            self.grid = torch.arange(images.shape[3], device=images.device) / images.shape[3]
        return (self.layers(images) + self.grid,)


def test_graphs_of_several_shapes_give_the_modules_outputs():
    module = CachesItsGrid()
    network = runtime.accelerate(module, "grid", resizable=True)
    for width in [40, 40, 56, 56, 24, 40, 56, 24, 40]:
        images = torch.rand(11, 3, 32, width, device="cuda")
        torch.testing.assert_close(network(images), module(images), atol=0.01, rtol=0)
    assert network.half
    assert len(network.graphs) == 6


def test_overlapped_batches_come_back_in_order():
    module = CachesItsGrid()
    network = runtime.accelerate(module, "grid", resizable=True)
    images = [torch.rand(1, 3, 400, 400 + 8 * (n % 3), device="cuda") for n in range(60)]
    for _ in range(3):
        outputs = runtime.by_shape(network, torch.Tensor.cpu, [(image,) for image in images])
        for image, output in zip(images, outputs, strict=True):
            torch.testing.assert_close(output, module(image)[0][0].cpu(), atol=0.01, rtol=0)


def test_a_network_that_overflows_half_precision_stays_in_float32():
    network = runtime.accelerate(CachesItsGrid(gain=1e6), "overflows", resizable=True)
    [output] = network(torch.rand(2, 3, 32, 32, device="cuda"))
    assert output.isfinite().all()
    assert not network.half


def test_with_little_memory_the_batch_shrinks_and_every_frame_is_done(tmp_path, cat):
    name = "fcos_resnet50_fpn"
    torch.save(random_model(name, cat, classes=91).state_dict(), tmp_path / "best.pth")
    detector = load_detector(f"torchvision:{name}={tmp_path}/best.pth")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1.5 * 2**30 / torch.cuda.mem_get_info()[1])
    content = png(cat)
    outcomes = [o for _, [o] in run_bank([detector], [(n, lambda: content) for n in range(80)])]
    assert [outcome.error for outcome in outcomes] == [None] * 80
    assert detector.batch_size < runtime.GPU_BATCH_SIZE
    best = [outcome.found.scores[0] for outcome in outcomes]
    np.testing.assert_allclose(best, best[0], atol=0.02)
