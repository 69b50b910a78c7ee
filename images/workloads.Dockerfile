ARG BASE=python:3.15-slim
FROM ${BASE}
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# pip's usual torch has CUDA. An index of CPU builds makes the image several gigabytes smaller.
ARG TORCH_INDEX="" TORCH=2.16.0 XLA=""
RUN pip install "torch==$TORCH" ${TORCH_INDEX:+--index-url "$TORCH_INDEX"}
RUN if [ -n "$XLA" ]; then pip install "torch_xla[tpu]==$XLA"; fi

# Dependencies have a layer of their own, so that an edit to the source does not fetch them again.
COPY pyproject.toml images/requirements.py /src/
RUN python /src/requirements.py /src/pyproject.toml workloads >/src/requirements.txt \
    && pip install -r /src/requirements.txt

COPY crds/lz_api /app/lz_api
COPY workloads/lz_workloads /app/lz_workloads
COPY images/start-role /app/

# numba keys its cache on the CPU. Compiling for any CPU of this architecture lets every node use it.
ENV PYTHONPATH=/app NUMBA_CPU_NAME=generic
RUN python -m compileall -q /app \
    && XDG_CACHE_HOME=/app/cache python -m lz_workloads.local.precompile \
    && chmod -R a+rX /app

# torch looks up its user's name, which this id does not have.
ENV HOME=/tmp USER=lz
USER 65532:65532
ENTRYPOINT ["sh", "/app/start-role"]
