import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from fuselabel.errors import InputError
from fuselabel.formats.kitti.calibration import KittiCalibration
from fuselabel.formats.kitti.rows import read_object_rows, read_tracking_rows
from fuselabel.formats.poses import transform_of
from fuselabel.geometry.cameras import Calibration, move_points, to_pixels
from tests.support.datasets import CALIBRATION, CAR_BOX, CAR_ROW
from tests.support.scans import INTRINSICS, LOOKING_AHEAD


def camera_turned(yaw=0, pitch=0, roll=0, place=(0, 0, 0)):
    turn = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix()
    body_from_lidar = np.linalg.inv(transform_of(turn, place))
    return Calibration(np.array(INTRINSICS, float), LOOKING_AHEAD @ body_from_lidar)


def test_a_box_in_ideal_axes():
    [row] = KittiCalibration.of_camera(None).from_lidar(np.array([CAR_BOX], float))
    assert row == pytest.approx([1.5, 2, 4, 0, 1.75, 10, -np.pi / 2])


def test_the_heading_goes_through_a_side_facing_camera():
    looking_left = KittiCalibration.of_camera(camera_turned(yaw=90))
    # Beside the vehicle and driving with it, a car crosses that camera's view to the right.
    [row] = looking_left.from_lidar(np.array([[1, 8, -1, 4, 2, 1.5, 0]], float))
    assert row == pytest.approx([1.5, 2, 4, 1, 1.75, 8, 0], abs=1e-9)


@pytest.mark.parametrize("angles", [(0, 1, -2), (170, 25, 0), (-60, 0, 90), (0, 90, 0)])
def test_a_tilted_camera_keeps_both_the_boxes_and_the_projection(tmp_path, angles):
    camera = camera_turned(*angles, place=(1, 0.5, -0.3))
    (tmp_path / "calib.txt").write_text(KittiCalibration.of_camera(camera).to_text(tracking=False))
    read = KittiCalibration.read(tmp_path / "calib.txt")
    box = np.array([[6, -3, -1, 4, 2, 1.5, 2.9]])
    assert read.to_lidar(read.from_lidar(box)) == pytest.approx(box)
    assert -read.labels_from_lidar[1, 2] > 0.99
    point = move_points(np.linalg.inv(camera.camera_from_lidar), np.array([[1.0, -0.5, 7]]))
    u, v, w = np.reshape(read.matrices["P2"], (3, 4)) @ read.labels_from_lidar @ [*point[0], 1]
    assert [u / w, v / w] == pytest.approx(to_pixels(camera, np.array([1.0, -0.5, 7])))
    assert read.camera(2).camera_from_lidar == pytest.approx(camera.camera_from_lidar, abs=1e-9)


def test_rows_as_people_save_them_read_like_clean_ones(tmp_path):
    (tmp_path / "clean.txt").write_text(CAR_ROW)
    (tmp_path / "saved.txt").write_bytes(
        f"\ufeff\r\n  {CAR_ROW.replace(' ', chr(9))} \r\n\r\n".encode()
    )
    [row] = read_object_rows(tmp_path / "clean.txt")
    assert read_object_rows(tmp_path / "saved.txt") == [row._replace(line=2)]


@pytest.mark.parametrize("name", ["traffic cone", "7", "true", "自転車"])
def test_any_class_name_is_read(tmp_path, name):
    (tmp_path / "a.txt").write_bytes(f"4 2 {CAR_ROW.replace('Car', name)} 0.5".encode())
    [row] = read_tracking_rows(tmp_path / "a.txt")[4]
    assert (row.name, row.track, row.score) == (name, 2, 0.5)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{CAR_ROW}\nCar 0 0 1", "line 2: expected a class and 14 numbers"),
        (CAR_ROW.replace("1.75", "1,75"), "line 1: '1,75' is not a number"),
        (CAR_ROW.replace("1.75", "nan"), "line 1: a value is not a finite number"),
        (f"{CAR_ROW}\n{CAR_ROW} 0.9", "all or none need a score"),
    ],
)
def test_a_bad_row_is_named(tmp_path, text, complaint):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=complaint):
        read_object_rows(tmp_path / "a.txt")


def test_a_calibration_that_is_no_rotation_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text(CALIBRATION.replace("0 -1 0 0 0 0 -1", "0 -2 0 0 0 0 -1"))
    with pytest.raises(InputError, match="not a rotation"):
        KittiCalibration.read(tmp_path / "a.txt")
