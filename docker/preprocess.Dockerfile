# alzfuse for preprocessing, with FSL's FAST and FLIRT and FreeSurfer's SynthStrip, each under
# its own licence. See docs/containers.md.
ARG BASE=docker.io/library/debian:12.11-slim

FROM docker.io/mambaorg/micromamba:2.0.5 AS fsl
RUN micromamba create --yes --prefix /opt/conda/envs/fsl --override-channels \
        --channel https://fsl.fmrib.ox.ac.uk/fsldownloads/fslconda/public --channel conda-forge \
        fsl-fast4=2111.3 fsl-flirt=2111.4

FROM docker.io/freesurfer/synthstrip:1.6 AS synthstrip

FROM ${BASE} AS libraries
# The same three steps as in train.Dockerfile, so that the engine builds and stores them once.
COPY constraints.txt setup.cfg /opt/libraries/
COPY docker/install-libraries /opt/libraries/docker/
RUN ["sh", "/opt/libraries/docker/install-libraries"]

ENV PATH=/opt/venv/bin:$PATH:/opt/conda/envs/fsl/bin \
    LANG=C.UTF-8 \
    FSLDIR=/opt/conda/envs/fsl \
    FREESURFER_HOME=/opt/freesurfer
# SynthStrip's script runs on our torch and on surfa, which fails on our numpy. Only it sees these.
RUN pip install --no-cache-dir --no-deps --target /opt/freesurfer/lib \
        numpy==1.26.4 surfa==0.6.3 xxhash==4.1.0
# After the libraries, so that a new release does not fetch them again.
COPY . /opt/alzfuse/
RUN pip install --no-cache-dir --no-deps /opt/alzfuse

FROM libraries
COPY --from=fsl /opt/conda/envs/fsl /opt/conda/envs/fsl
COPY --from=synthstrip /freesurfer/mri_synthstrip /usr/local/bin/
COPY --from=synthstrip /freesurfer/models/synthstrip.1.pt /opt/freesurfer/models/
# The script was written before torch.load began to refuse all but bare tensors.
RUN sed -i '1c #!/usr/bin/env -S PYTHONPATH=/opt/freesurfer/lib TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1 python' \
        /usr/local/bin/mri_synthstrip
