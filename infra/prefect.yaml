# Deployments for a Prefect work pool whose workers have textspot installed, so nothing is built or pulled.
# prefect deploy --prefect-file infra/prefect.yaml --all
name: textspot
pull: []

definitions:
  deployment: &deployment
    work_pool: {name: textspot}
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

deployments:
  - <<: *deployment
    name: nightly-batch
    schedules: [{cron: "0 2 * * *"}]
    entrypoint: textspot.flows.batch_flow.batch_flow
    parameters:
      inputs: [s3://textspot/photos]
      out: s3://textspot/results.jsonl
      store: s3://textspot/store
      scheduler: tcp://scheduler:8786

  - <<: *deployment
    name: weekly-train
    schedules: [{cron: "0 4 * * 0"}]
    entrypoint: textspot.flows.train_flow.train_flow
    parameters:
      datasets: [s3://textspot/labelled]
      out: /home/textspot/model
      store: s3://textspot/store
      scheduler: tcp://scheduler:8786

  - <<: *deployment
    name: weekly-evaluate
    schedules: [{cron: "0 4 * * 1"}]
    entrypoint: textspot.flows.evaluate_flow.evaluate_flow
    parameters:
      dataset: s3://textspot/test
      model: /home/textspot/model
      store: s3://textspot/store
      scheduler: tcp://scheduler:8786
