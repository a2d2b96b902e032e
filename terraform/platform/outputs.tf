locals {
  recipe_arguments = concat(
    ["--config", "conf/gpu-cluster.toml"],
    flatten([for name, uri in var.aws.sources : ["--set", "sources.${name}.uri=${uri}"]]),
  )
}

output "ray_host" {
  description = "The host of Airflow's connection: Ray's job server, from inside the cluster."
  value       = "recorpus-head-svc.${helm_release.recorpus.namespace}.svc.cluster.local"
}

output "ray_token_command" {
  description = "Prints Ray's token. KubeRay makes it, so it is in no Terraform state."
  value       = "kubectl -n ${helm_release.recorpus.namespace} get secret recorpus -o go-template='{{.data.auth_token | base64decode}}'"
}

output "job_arguments" {
  description = "For jobs/ray_job.py. The head already knows the store."
  value       = local.recipe_arguments
}

output "airflow_variable" {
  description = "The Airflow variable `recorpus`, which the nightly DAG reads."
  value = {
    store       = var.aws.store_uri
    arguments   = local.recipe_arguments
    runtime_env = yamldecode(file("${path.module}/../../jobs/runtime-env.yaml"))
  }
}
