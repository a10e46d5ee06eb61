"""MVX-Net's fusion of photo and points, on pillars: its own sparse convolutions need CUDA."""

_base_ = "mmdet3d::pointpillars/pointpillars_hv_secfpn_8xb6-160e_kitti-3d-3class.py"
_limits, _voxel = [0, -20.48, -3, 40.96, 20.48, 1], [0.32, 0.32, 4]
model = {
    "_delete_": True,
    "type": "MVXFasterRCNN",
    "data_preprocessor": {
        "type": "Det3DDataPreprocessor",
        "voxel": True,
        "voxel_layer": {
            "max_num_points": 16,
            "point_cloud_range": _limits,
            "voxel_size": _voxel,
            "max_voxels": 8000,
        },
        "mean": [100, 110, 120],
        "std": [60, 60, 60],
        "pad_size_divisor": 32,
    },
    "img_backbone": {"type": "mmdet.ResNet", "depth": 18, "num_stages": 4, "out_indices": [0]},
    "pts_voxel_encoder": {
        "type": "HardVFE",
        "feat_channels": [16, 16],
        "voxel_size": _voxel,
        "point_cloud_range": _limits,
        "fusion_layer": {
            "type": "PointFusion",
            "img_channels": 64,
            "pts_channels": 16,
            "mid_channels": 16,
            "out_channels": 16,
            "img_levels": [0],
        },
    },
    "pts_middle_encoder": {
        "type": "PointPillarsScatter",
        "in_channels": 16,
        "output_shape": [128, 128],
    },
    "pts_backbone": {
        "type": "SECOND",
        "in_channels": 16,
        "out_channels": [16],
        "layer_nums": [1],
        "layer_strides": [1],
    },
    "pts_bbox_head": {
        "type": "Anchor3DHead",
        "num_classes": 3,
        "in_channels": 16,
        "feat_channels": 16,
        "anchor_generator": {"type": "Anchor3DRangeGenerator", "ranges": [_limits]},
        "loss_cls": {"type": "mmdet.FocalLoss", "use_sigmoid": True},
    },
    "test_cfg": {
        "pts": {
            "use_rotate_nms": True,
            "nms_thr": 0.01,
            "score_thr": 0.1,
            "nms_pre": 100,
            "max_num": 50,
        }
    },
}
test_dataloader = {
    "dataset": {
        "pipeline": [
            {"type": "LoadPointsFromFile", "coord_type": "LIDAR", "load_dim": 4, "use_dim": 4},
            {"type": "LoadImageFromFile"},
            {"type": "Resize", "scale": (640, 192), "keep_ratio": True},
            {"type": "PointsRangeFilter", "point_cloud_range": _limits},
            {"type": "Pack3DDetInputs", "keys": ["points", "img"]},
        ]
    }
}
