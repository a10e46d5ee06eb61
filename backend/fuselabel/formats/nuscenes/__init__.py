"""nuScenes: its tables, its result files, and the info files that mmdet3d makes of it."""
