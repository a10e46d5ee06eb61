from pathlib import Path

import numpy as np
import pytest

from benchmarks.click_fit import clicks_on
from benchmarks.labelled_scans import read_labelled_scans

LIDAR = Path(__file__).parents[3] / "shared" / "data" / "lidar"


@pytest.mark.skipif(not LIDAR.is_dir(), reason="the reference data is absent")
def test_one_click_fits_real_cars():
    clicks = clicks_on(read_labelled_scans(LIDAR / "kitti-object")[:1])
    overlaps = [click.common_iou for group, click in clicks if group == ("car", True)]
    assert len(overlaps) >= 50
    assert np.median(overlaps) > 0.7
