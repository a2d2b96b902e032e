# For `ray job submit --runtime-env`. It installs nothing: every node needs the same recorpus and
# libraries, so they belong in the image. Ray shows these values to all who can list jobs, so
# credentials belong to the nodes.
env_vars:
  # The time between `ray job stop` and SIGKILL, in which a run commits its finished work, ends
  # its Spark application and releases the store.
  RAY_JOB_STOP_WAIT_TIME_S: "60"
  HF_HUB_DISABLE_TELEMETRY: "1"
  RUST_LOG: error
