#!/bin/sh
# Makes an environment for mmdet3d in DIR; FUSELABEL_MMDET3D_PYTHON is then DIR/bin/python.
# It needs micromamba, which prefers CUDA builds where there is a GPU or CONDA_OVERRIDE_CUDA is set.
set -eu
folder=${1:?usage: install_mmdet3d.sh DIR}

# mmcv's compiled operators come from conda-forge, and mmdet3d refuses any mmcv after 2.1.
micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge \
  python=3.10 mmcv=2.1.0 torchvision 'numpy<2' 'setuptools<80' pip
"$folder/bin/python" -m pip install --no-cache-dir --only-binary :all: \
  mmdet==3.3.0 mmdet3d==1.4.0 'numpy<2'
"$folder/bin/python" -c 'import mmdet3d.apis' || {
  echo "mmdet3d does not import. On Debian, OpenCV needs: apt-get install libgl1 libglib2.0-0" >&2
  exit 1
}
"$folder/bin/python" -c 'import torch; print("Built for CUDA:", torch.version.cuda or "no, CPU only")'
