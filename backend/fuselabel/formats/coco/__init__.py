"""COCO object detection JSON, with its result files and the fields that its video variants add."""
