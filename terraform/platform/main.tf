# What runs in the cluster. It is applied apart from terraform/aws, because the Kubernetes API is
# private and the tunnel to it must exist first.

locals {
  kuberay_version = "1.8.0"
  # On another pool, a controller would keep a node from being removed.
  on_system_pool = { "recorpus/role" = "system" }
}

resource "helm_release" "autoscaler" {
  name       = "cluster-autoscaler"
  namespace  = "kube-system"
  repository = "https://kubernetes.github.io/autoscaler"
  chart      = "cluster-autoscaler"
  version    = "9.59.0"
  values = [yamlencode({
    awsRegion     = var.aws.region
    autoDiscovery = { clusterName = var.aws.cluster_name }
    image         = { tag = "v${var.aws.kubernetes_version}.0" }
    nodeSelector  = local.on_system_pool
    rbac = {
      serviceAccount = {
        name        = "cluster-autoscaler"
        annotations = { "eks.amazonaws.com/role-arn" = var.aws.role_arns.autoscaler }
      }
    }
    extraArgs = {
      expander                   = "priority,least-waste"
      scale-down-unneeded-time   = "2m"
      scale-down-delay-after-add = "5m"
      # A pool with no capacity must give way to the next well within workers.wait_seconds.
      max-node-provision-time = "8m"
    }
    expanderPriorities = { 20 = [".*-spot-.*"], 10 = [".*"] }
  })]
}

resource "helm_release" "device_plugin" {
  name       = "nvidia-device-plugin"
  namespace  = "kube-system"
  repository = "https://nvidia.github.io/k8s-device-plugin"
  chart      = "nvidia-device-plugin"
  version    = "0.18.2"
}

resource "helm_release" "kuberay" {
  name             = "kuberay-operator"
  namespace        = "kuberay"
  create_namespace = true
  repository       = "https://ray-project.github.io/kuberay-helm"
  chart            = "kuberay-operator"
  version          = local.kuberay_version
  values           = [yamlencode({ nodeSelector = local.on_system_pool })]
}

resource "helm_release" "recorpus" {
  name             = "recorpus"
  namespace        = var.aws.namespace
  create_namespace = true
  chart            = "${path.module}/../../cluster/kubernetes"
  # Spark's worker waits for the CPU pool's first node.
  timeout = 1200
  values = [
    yamlencode({
      image   = { repository = var.aws.image_repository, tag = var.image_tag }
      region  = var.aws.region
      roles   = { ray = var.aws.role_arns.ray, spark = var.aws.role_arns.spark }
      store   = var.aws.store_uri
      sources = var.aws.sources
    }),
    yamlencode(var.chart_values),
  ]
  depends_on = [helm_release.autoscaler, helm_release.device_plugin, helm_release.kuberay]
}
