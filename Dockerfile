FROM python:3.11-slim AS wheel
# The Node that builds the front end needs libatomic.
RUN apt-get update && apt-get install --yes --no-install-recommends libatomic1
WORKDIR /source
COPY pyproject.toml hatch_build.py README.md ./
COPY backend backend
COPY workers workers
COPY frontend frontend
RUN pip wheel --no-deps --wheel-dir /wheel .

# The API and the fusion worker: no torch.
FROM python:3.11-slim AS server
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home fuselabel \
    && install --directory --owner fuselabel /data /home/fuselabel/.cache
COPY constraints.txt /wheel/
COPY --from=wheel /wheel /wheel
RUN pip install --no-cache-dir --constraint /wheel/constraints.txt "$(echo /wheel/*.whl)[s3]"
USER fuselabel
ENV FUSELABEL_DATA_DIR=/data PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["fuselabel"]
CMD ["serve", "--host", "0.0.0.0"]

# PyPI's torch brings CUDA's libraries, so this one image serves CPU and GPU workers.
FROM server AS models
USER root
RUN pip install --no-cache-dir --constraint /wheel/constraints.txt "$(echo /wheel/*.whl)[detectors]"
USER fuselabel
CMD ["worker", "--queue", "models"]

# Every other model runs here too, since one worker takes a frame through its project's whole bank.
FROM models AS mmdet3d
USER root
RUN apt-get update && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
COPY tools/install_mmdet3d.sh /wheel/
# A build sees no GPU, and would otherwise take builds for the CPU only. An empty value does that.
ARG CONDA_OVERRIDE_CUDA=12.0
RUN /wheel/install_mmdet3d.sh /opt/mmdet3d && micromamba clean --all --yes
USER fuselabel
ENV FUSELABEL_MMDET3D_PYTHON=/opt/mmdet3d/bin/python
