"""A model that saves what reaches it, and finds nothing."""

import os

import numpy as np
import torch
from mmdet3d.registry import MODELS
from mmengine.model import BaseModel
from mmengine.structures import InstanceData


@MODELS.register_module()
class Recorder(BaseModel):
    def __init__(self, data_preprocessor, init_cfg, train_cfg):
        super().__init__(data_preprocessor, init_cfg)
        self.init_weights()  # As BEVFusion does.

    def forward(self, inputs, data_samples, mode):
        [sample] = data_samples
        np.savez(
            os.environ["RECORDING"],
            points=inputs["points"][0].numpy(),
            photos=inputs["imgs"][0].byte().numpy(),
            cam2img=sample.cam2img,
            lidar2cam=sample.lidar2cam,
        )
        nothing = torch.zeros(0, 7)
        sample.pred_instances_3d = InstanceData(
            bboxes_3d=sample.box_type_3d(nothing), scores_3d=nothing[:, 0], labels_3d=nothing[:, 0]
        )
        return data_samples
