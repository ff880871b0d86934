# One image for the Prefect server, the scheduler, the workers and the driver, so that all versions agree.
# Build it from the repository's root: docker build -f infra/Dockerfile -t textspot .
FROM python:3.12-slim AS build
ARG EXTRAS=video
COPY . /source
RUN python -m venv /opt/textspot && /opt/textspot/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home textspot
COPY --from=build /opt/textspot /opt/textspot
ENV PATH=/opt/textspot/bin:$PATH \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/home/textspot/ui \
    NUMBA_CACHE_DIR=/home/textspot/numba \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1
USER 10001
WORKDIR /home/textspot
CMD ["textspot", "--help"]
