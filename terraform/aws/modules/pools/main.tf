# Managed node groups. All but the system pool start empty, and the autoscaler empties them again.

locals {
  disk_gb   = 200
  gpu_taint = { key = "nvidia.com/gpu", value = "present" }
  gpu_labels = {
    # The device plugin runs on nodes with this label.
    "nvidia.com/gpu.present" = "true"
    # By this one the autoscaler waits for a new node's GPU, and does not start a second node.
    "k8s.amazonaws.com/accelerator" = "nvidia"
  }
  pools = {
    for name, pool in var.pools : name => merge(pool, {
      min_nodes = pool.role == "system" ? 1 : 0
      labels    = merge({ "recorpus/role" = pool.role }, pool.role == "gpu" ? local.gpu_labels : {})
      taints    = pool.role == "gpu" ? [local.gpu_taint] : []
    })
  }
  # An empty pool has no node to inspect, so the autoscaler learns from these what one would offer.
  node_templates = merge([
    for name, pool in local.pools : {
      for key, value in merge(
        { for label, value in pool.labels : "label/${label}" => value },
        { for taint in pool.taints : "taint/${taint.key}" => "${taint.value}:NoSchedule" },
        { "resources/ephemeral-storage" = "${local.disk_gb}G" },
      ) : "${name}/${key}" => { pool = name, key = key, value = value }
    }
  ]...)
}

resource "aws_launch_template" "this" {
  name_prefix = "${var.cluster_name}-"
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      encrypted   = true
      volume_size = local.disk_gb
      volume_type = "gp3"
      # Unpacking the GPU image is most of the wait for a new node.
      throughput = 500
    }
  }
  metadata_options {
    http_tokens = "required"
    # A pod is two hops away, so it cannot take the node's role.
    http_put_response_hop_limit = 1
  }
}

resource "aws_eks_node_group" "this" {
  for_each     = local.pools
  cluster_name = var.cluster_name
  # The autoscaler's priorities match on the ending.
  node_group_name = "${each.key}-${each.value.spot ? "spot" : "on-demand"}"
  version         = var.kubernetes_version
  node_role_arn   = aws_iam_role.node.arn
  subnet_ids      = var.subnet_ids
  ami_type        = each.value.role == "gpu" ? "AL2023_x86_64_NVIDIA" : "AL2023_x86_64_STANDARD"
  capacity_type   = each.value.spot ? "SPOT" : "ON_DEMAND"
  instance_types  = each.value.instance_types
  labels          = each.value.labels
  scaling_config {
    min_size     = each.value.min_nodes
    desired_size = each.value.min_nodes
    max_size     = each.value.max_nodes
  }
  launch_template {
    id      = aws_launch_template.this.id
    version = aws_launch_template.this.latest_version
  }
  dynamic "taint" {
    for_each = each.value.taints
    content {
      key    = taint.value.key
      value  = taint.value.value
      effect = "NO_SCHEDULE"
    }
  }
  lifecycle {
    ignore_changes = [scaling_config[0].desired_size]
  }
  depends_on = [aws_iam_role_policy_attachment.node]
}

resource "aws_autoscaling_group_tag" "node_template" {
  for_each               = local.node_templates
  autoscaling_group_name = aws_eks_node_group.this[each.value.pool].resources[0].autoscaling_groups[0].name
  tag {
    key                 = "k8s.io/cluster-autoscaler/node-template/${each.value.key}"
    value               = each.value.value
    propagate_at_launch = false
  }
}

resource "aws_eks_addon" "dns" {
  cluster_name = var.cluster_name
  addon_name   = "coredns"
  # On another pool it would keep a node from being removed.
  configuration_values = jsonencode({ nodeSelector = { "recorpus/role" = "system" } })
  depends_on           = [aws_eks_node_group.this]
}
