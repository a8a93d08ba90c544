# TORCH is "cpu", or "cuda" for torch's usual build, which brings its own CUDA libraries.
ARG TORCH=cpu
# BASE is any Debian image with Python 3.11 to 3.14.
ARG BASE=python:3.11-slim

FROM $BASE AS build
ARG TORCH
# TORCH_SOURCE holds the options with which pip finds the CPU build.
ARG TORCH_SOURCE="--extra-index-url https://download.pytorch.org/whl/cpu"
RUN python -m venv /opt/tutee
ENV PATH=/opt/tutee/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
WORKDIR /src
# torch has a layer of its own, so that a change to tutee does not download it again.
COPY constraints.txt .
RUN case "$TORCH" in \
        cpu) pip install --no-deps $TORCH_SOURCE torch ;; \
        cuda) pip install torch ;; \
        *) echo "TORCH must be cpu or cuda" >&2; exit 1 ;; \
    esac
COPY . .
RUN pip install .

FROM $BASE
RUN useradd --create-home --uid 1000 tutee && install --directory --owner tutee /cache
COPY --from=build /opt/tutee /opt/tutee
# /cache holds the models, their packed weights and the compiled kernels. Workers that share it share those in memory.
ENV PATH=/opt/tutee/bin:$PATH HF_HOME=/cache XDG_CACHE_HOME=/cache PYTHONUNBUFFERED=1
USER tutee
WORKDIR /home/tutee
ENTRYPOINT ["tutee"]
CMD ["worker"]
