# A whole cluster on one machine. docs/clusters.md says how to start it and which variables to set.
name: textspot

x-textspot: &textspot
  image: textspot
  # It is built here, and a registry's image of that name is somebody else's.
  pull_policy: never
  init: true
  restart: unless-stopped

x-environment: &environment
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: textspot:${PREFECT_PASSWORD:?set PREFECT_PASSWORD}
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_ACCESS_KEY_ID: textspot
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?set S3_PASSWORD}
  TEXTSPOT_STORE: s3://textspot/store

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 3s
      retries: 40

  prefect:
    <<: *textspot
    # One service alone builds the image, since builds of one tag collide.
    build:
      context: ..
      dockerfile: infra/Dockerfile
    command: [prefect, server, start, --host, 0.0.0.0]
    environment:
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: postgres
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
      PREFECT_SERVER_API_AUTH_STRING: textspot:${PREFECT_PASSWORD:?set PREFECT_PASSWORD}
      PREFECT_SERVER_UI_API_URL: /api
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 3s
      retries: 60

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -dir=/data, -ip=s3, -s3, -master.telemetry=false, -volume.max=0]
    environment:
      AWS_ACCESS_KEY_ID: textspot
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?set S3_PASSWORD}
    volumes: [s3:/data]
    ports: ["127.0.0.1:8333:8333"]

  # Its own port is not published: whoever reaches a Dask scheduler can run code on the workers.
  scheduler:
    <<: *textspot
    command: [dask, scheduler, --port, "8786", --dashboard-address, ":8787"]
    environment:
      DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL: 1h
    ports: ["127.0.0.1:8787:8787"]
    # For the image.
    depends_on: [prefect]

  worker:
    <<: *textspot
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
    environment: *environment
    depends_on: [scheduler]
    deploy:
      replicas: ${WORKERS:-2}

  driver:
    <<: *textspot
    profiles: [driver]
    restart: "no"
    entrypoint: [textspot]
    command: [--help]
    environment: *environment
    depends_on:
      prefect: {condition: service_healthy}
      s3: {condition: service_started}
      worker: {condition: service_started}

volumes:
  postgres:
  s3:
