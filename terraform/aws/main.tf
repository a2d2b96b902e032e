data "aws_caller_identity" "this" {}
data "aws_partition" "this" {}

locals {
  partition = data.aws_partition.this.partition
  namespace = "recorpus"
  # Bucket names are global.
  unique    = "${data.aws_caller_identity.this.account_id}-${var.region}"
  store_uri = "s3://${module.store.name}/store"
  sources   = merge(var.sources, [for bucket in module.documents : { main = "s3://${bucket.name}" }]...)
}

module "network" {
  source = "./modules/network"
  name   = var.name
  region = var.region
  cidr   = var.cidr
  zones  = coalesce(var.zones, ["${var.region}a", "${var.region}b"])
}

module "store" {
  source = "./modules/bucket"
  name   = "${var.name}-store-${local.unique}"
}

module "documents" {
  source = "./modules/bucket"
  count  = length(var.sources) == 0 ? 1 : 0
  name   = "${var.name}-docs-${local.unique}"
}

module "registry" {
  source = "./modules/registry"
  name   = var.name
}

module "cluster" {
  source             = "./modules/cluster"
  name               = var.name
  partition          = local.partition
  kubernetes_version = var.kubernetes_version
  subnet_ids         = module.network.subnet_ids
}

module "pools" {
  source             = "./modules/pools"
  cluster_name       = module.cluster.name
  kubernetes_version = module.cluster.kubernetes_version
  partition          = local.partition
  subnet_ids         = module.network.subnet_ids
  pools = merge(
    {
      system = { role = "system", instance_types = [var.system_instance_type], max_nodes = 2, spot = false }
      cpu    = merge(var.cpu_pool, { role = "cpu" })
    },
    { for name, pool in var.gpu_pools : "gpu-${name}" => merge(pool, { role = "gpu" }) },
  )
}

module "roles" {
  source            = "./modules/roles"
  cluster_name      = module.cluster.name
  partition         = local.partition
  namespace         = local.namespace
  identity_provider = module.cluster.identity_provider
  store             = module.store
  source_uris       = values(local.sources)
  source_key_arns   = concat(var.source_key_arns, module.documents[*].key_arn)
}

module "tunnel" {
  source                    = "./modules/tunnel"
  name                      = var.name
  partition                 = local.partition
  vpc_id                    = module.network.vpc_id
  subnet_id                 = module.network.subnet_ids[0]
  cluster_security_group_id = module.cluster.security_group_id
}
