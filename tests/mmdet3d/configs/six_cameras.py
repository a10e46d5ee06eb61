"""mmdet3d's loaders of photos and sweeps, set as BEVFusion sets them, before a recording model."""

custom_imports = {"imports": ["probes.recorder"]}
class_names = ["car"]
model = {
    "type": "Recorder",
    "data_preprocessor": {"type": "Det3DDataPreprocessor", "mean": [0] * 3, "std": [1] * 3},
    "init_cfg": {"type": "Pretrained", "checkpoint": "never-fetched.pth"},
}
test_dataloader = {
    "dataset": {
        "type": "NuScenesDataset",
        "pipeline": [
            {"type": "LoadMultiViewImageFromFiles", "to_float32": True, "color_type": "color"},
            {"type": "LoadPointsFromFile", "coord_type": "LIDAR", "load_dim": 5, "use_dim": 5},
            {
                "type": "LoadPointsFromMultiSweeps",
                "sweeps_num": 9,
                "use_dim": 5,
                "pad_empty_sweeps": True,
                "remove_close": True,
            },
            {
                "type": "Pack3DDetInputs",
                "keys": ["img", "points"],
                "meta_keys": ["cam2img", "lidar2cam", "box_type_3d", "num_pts_feats"],
            },
        ],
    }
}
