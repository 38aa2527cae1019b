# alzfuse for training on NVIDIA GPUs; see docs/containers.md.
# torch's wheels bring CUDA and cuDNN, at the versions that a native run has, and the engine
# brings the driver. So the base needs no second copy of CUDA.
ARG BASE=docker.io/library/debian:12.11-slim
FROM ${BASE}

COPY constraints.txt setup.cfg /opt/libraries/
COPY docker/install-libraries /opt/libraries/docker/
RUN ["sh", "/opt/libraries/docker/install-libraries"]

ENV PATH=/opt/venv/bin:$PATH \
    LANG=C.UTF-8 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

# Last, so that a new release rebuilds only this.
COPY . /opt/alzfuse/
RUN pip install --no-cache-dir --no-deps /opt/alzfuse
