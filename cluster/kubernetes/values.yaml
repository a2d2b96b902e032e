# terraform/platform sets these five.
image:
  repository: ""
  tag: ""
region: ""
roles:
  ray: ""
  spark: ""
store: ""
sources: {}

# The name of a Secret whose keys become environment variables of the Ray pods, such as HF_TOKEN.
secret: ""

ray:
  version: 2.61.0
  # Address ranges that may reach the job server through an internal load balancer, for an Airflow
  # outside the cluster. With none, there is no load balancer.
  clientRanges: []
  head:
    cpus: 4
    memoryGb: 22
  # A CPU worker or a Spark worker takes half of an m7i.4xlarge, and a GPU worker a g6e.2xlarge.
  cpu:
    max: 14
    cpus: 7
    memoryGb: 27
  gpu:
    max: 4
    cpus: 7
    memoryGb: 26
    # gpu or vllm
    image: gpu

spark:
  workers: 1
  cpus: 7
  memoryGb: 27
  driverMemoryGb: 6

# A run on a schedule, for when there is no Airflow.
nightly:
  # A cron expression in UTC. With none, nothing is scheduled.
  schedule: ""
  arguments: [--config, conf/gpu-cluster.toml, --summary-only]
