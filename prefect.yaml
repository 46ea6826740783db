# firmcast's deployments. `firmcast up` registers these too; see docs/operations.md.
#
#   export FIRMCAST_EXTRACTS=/srv/firmcast/extracts FIRMCAST_WAREHOUSE=/srv/firmcast/firms.duckdb
#   prefect work-pool create firmcast --type process
#   prefect deploy --all
#
# Both paths must be full ones, as the worker sees them.
name: firmcast

# Workers run the installed package, so there is no code to fetch.
pull: []

definitions:
  pool: &pool
    name: firmcast
    job_variables:
      env: { DO_NOT_TRACK: "1" }
  extracts: &extracts "{{ $FIRMCAST_EXTRACTS }}"
  warehouse: &warehouse "{{ $FIRMCAST_WAREHOUSE }}"

# None has a concurrency limit: runs take turns through the warehouse's lock, which survives a server's restart.
deployments:
  - name: yearly
    description: Load the new statements, retrain and publish. Fails if no new year has arrived.
    entrypoint: flows.retrain.retrain
    work_pool: *pool
    parameters: { extracts: *extracts, warehouse: *warehouse, scheduled: true }
    schedules:
      # 15 April, after filings are due.
      - { slug: yearly, cron: "0 6 15 4 *", timezone: UTC }

  - name: ad-hoc
    description: Retrain now. The run is a draft unless you turn that off.
    entrypoint: flows.retrain.retrain
    work_pool: *pool
    # Empty lists make the form show their choices at once.
    parameters: { extracts: *extracts, warehouse: *warehouse, draft: true, methods: [], targets: [] }

  - name: load
    description: Load and validate the extracts, and retrain nothing.
    entrypoint: flows.load.load
    work_pool: *pool
    parameters: { extracts: *extracts, warehouse: *warehouse }

  - name: retail
    description: Redo the retail paper on the warehouse's firms.
    entrypoint: flows.study.study
    work_pool: *pool
    parameters: { name: retail, warehouse: *warehouse }

  - name: hightech
    description: Redo the high-tech paper on the warehouse's firms.
    entrypoint: flows.study.study
    work_pool: *pool
    parameters: { name: hightech, warehouse: *warehouse }

  - name: failure
    description: Redo the business failure paper on the warehouse's firms.
    entrypoint: flows.study.study
    work_pool: *pool
    parameters: { name: failure, warehouse: *warehouse }
