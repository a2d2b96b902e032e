# From the repository's root:
#   docker build -f cluster/images/Dockerfile --build-arg VARIANT=cpu|gpu|vllm .
# The variants share the `libraries` layer, because a worker whose parsers differ in version from
# the driver's fails the run.
ARG VARIANT=cpu

FROM python:3.11-slim-trixie AS libraries
ARG RAY_VERSION=2.61.0
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore TORCH_VERSION=2.13.0
# Spark's scripts call ps, and KubeRay's probes may call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-21-jre-headless procps wget \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml cluster/images/libraries.py /tmp/build/
RUN python /tmp/build/libraries.py /tmp/build/pyproject.toml >/tmp/build/libraries.txt \
    && pip install --requirement /tmp/build/libraries.txt "ray[default]==${RAY_VERSION}"

FROM libraries AS jars
RUN apt-get update && apt-get install --yes --no-install-recommends maven
COPY lib /tmp/build/lib
COPY cluster/images/fetch_jars.py /tmp/build/
RUN PYTHONPATH=/tmp/build/lib python /tmp/build/fetch_jars.py /jars

FROM libraries AS cpu
RUN pip install --index-url https://download.pytorch.org/whl/cpu "torch==${TORCH_VERSION}"

# CUDA comes with torch's wheels and the driver from the node. Compiling kernels needs a compiler.
FROM libraries AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/*

FROM cuda AS gpu
RUN pip install "torch==${TORCH_VERSION}"

# vLLM brings the torch that it pins.
FROM cuda AS vllm
ARG VLLM_VERSION=0.32.0
RUN pip install "vllm==${VLLM_VERSION}" "ray[default]==$(python -c 'import ray; print(ray.__version__)')"

FROM ${VARIANT}
ARG EXTRAS=ray
# OCR uses OpenCV, whose wheel links to these.
RUN case "${EXTRAS}" in *ocr*) \
        apt-get update \
        && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0t64 \
        && rm -rf /var/lib/apt/lists/* ;; \
    esac
COPY --from=jars /jars/ /usr/local/lib/python3.11/site-packages/pyspark/jars/
RUN --mount=type=bind,target=/tmp/source \
    pip install "/tmp/source[${EXTRAS}]" \
    && useradd --uid 10001 --create-home recorpus
WORKDIR /opt/recorpus
COPY conf conf
COPY jobs jobs
ENV HF_HUB_DISABLE_TELEMETRY=1 RAY_USAGE_STATS_ENABLED=0
# A number, because Kubernetes cannot tell from a name that the user is not root.
USER 10001
CMD ["recorpus", "--help"]
