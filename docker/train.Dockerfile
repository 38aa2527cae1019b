# Libraries for training on NVIDIA GPUs. docker/launch mounts the code; see docs/containers.md.
# torch's wheels bring CUDA and cuDNN, at the versions that a native run has, and the engine
# brings the driver. So the base needs no second copy of CUDA.
ARG BASE=docker.io/library/debian:12.11-slim
FROM ${BASE}

COPY . /opt/alzfuse/
RUN ["sh", "/opt/alzfuse/docker/install-libraries"]

ENV PATH=/opt/venv/bin:$PATH \
    LANG=C.UTF-8 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
