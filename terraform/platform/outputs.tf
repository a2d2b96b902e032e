output "ray_address" {
  description = "Ray's job server, from inside the cluster."
  value       = "http://recorpus-head-svc.${helm_release.recorpus.namespace}.svc.cluster.local:8265"
}

output "ray_token_command" {
  description = "Prints Ray's token. KubeRay makes it, so it is in no Terraform state."
  value       = "kubectl -n ${helm_release.recorpus.namespace} get secret recorpus -o go-template='{{.data.auth_token | base64decode}}'"
}

output "spark_master" {
  description = "For corpus.master."
  value       = "spark://spark-master:7077"
}

output "job_arguments" {
  description = "For jobs/ray_job.py, from Airflow or by hand."
  value = concat(
    ["--config", "conf/gpu-cluster.toml", "--store", var.aws.store_uri],
    flatten([for name, uri in var.aws.sources : ["--set", "sources.${name}.uri=${uri}"]]),
  )
}
