"""YOLO: a text file for each photo, in the layouts of ultralytics and darknet."""
