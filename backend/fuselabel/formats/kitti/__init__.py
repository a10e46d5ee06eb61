"""KITTI object and KITTI tracking."""
