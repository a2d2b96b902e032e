output "store_uri" {
  description = "For --store."
  value       = local.store_uri
}

output "sources" {
  description = "For sources.NAME.uri."
  value       = local.sources
}

output "image_repository" {
  description = "Where to push the images."
  value       = module.registry.url
}

output "network" {
  description = "For placing Airflow, or a database that the corpus is delivered to, in the VPC."
  value       = { vpc_id = module.network.vpc_id, subnet_ids = module.network.subnet_ids }
}

output "tunnel_command" {
  description = "Forwards local port 8443 to the Kubernetes API, for as long as it runs."
  value = join(" ", [
    "aws ssm start-session --region ${var.region} --target ${module.tunnel.instance_id}",
    "--document-name AWS-StartPortForwardingSessionToRemoteHost",
    "--parameters host=${module.cluster.host},portNumber=443,localPortNumber=8443",
  ])
}

output "kubeconfig_command" {
  description = "Adds a kubectl context, named after the cluster, that goes through the tunnel."
  value = join(" ", [
    "aws eks update-kubeconfig --region ${var.region} --name ${var.name} --alias ${var.name} &&",
    "kubectl config set-cluster",
    "arn:${local.partition}:eks:${var.region}:${data.aws_caller_identity.this.account_id}:cluster/${var.name}",
    "--server https://127.0.0.1:8443 --tls-server-name ${module.cluster.host}",
  ])
}

output "platform" {
  description = "The variables file of terraform/platform."
  value = {
    aws = {
      region             = var.region
      cluster_name       = module.cluster.name
      kubernetes_version = var.kubernetes_version
      namespace          = local.namespace
      role_arns          = module.roles.arns
      image_repository   = module.registry.url
      store_uri          = local.store_uri
      sources            = local.sources
    }
  }
}
