mock_provider "aws" {
  source = "./tests/mocks"
}

run "pools_scale_to_zero_and_back" {
  module {
    source = "./modules/pools"
  }
  variables {
    cluster_name       = "corpus"
    kubernetes_version = "1.35"
    partition          = "aws"
    subnet_ids         = ["subnet-a", "subnet-b"]
    pools = {
      system = { role = "system", instance_types = ["m7i.large"], max_nodes = 2, spot = false }
      cpu    = { role = "cpu", instance_types = ["m7i.large"], max_nodes = 3, spot = false }
      cheap  = { role = "gpu", instance_types = ["g6.xlarge"], max_nodes = 4, spot = true }
      sure   = { role = "gpu", instance_types = ["g6.xlarge"], max_nodes = 5, spot = false }
    }
  }

  assert {
    condition = {
      for name, group in aws_eks_node_group.this :
      name => [for size in ["min_size", "desired_size", "max_size"] : group.scaling_config[0][size]]
    } == { system = [1, 1, 2], cpu = [0, 0, 3], cheap = [0, 0, 4], sure = [0, 0, 5] }
    error_message = "Every pool but the system pool must start at zero nodes and may return there."
  }
  assert {
    condition     = [for name, group in aws_eks_node_group.this : name if group.capacity_type == "SPOT"] == ["cheap"]
    error_message = "A pool must be spot exactly when it asks to be."
  }
  assert {
    condition = [
      for name, group in aws_eks_node_group.this : name
      if[for taint in group.taint : "${taint.key}:${taint.effect}"] == ["nvidia.com/gpu:NO_SCHEDULE"]
    ] == ["cheap", "sure"]
    error_message = "GPU pools, and no others, must be tainted, or any pod could keep a GPU running."
  }
  assert {
    condition = [
      for name, group in aws_eks_node_group.this : name
      if endswith(group.ami_type, "NVIDIA") && can(group.labels["nvidia.com/gpu.present"])
    ] == ["cheap", "sure"]
    error_message = "GPU pools must have the driver, and the label that draws the device plugin."
  }
  assert {
    condition = alltrue([
      for key, value in { "label/recorpus/role" = "gpu", "taint/nvidia.com/gpu" = "present:NoSchedule" } :
      length([
        for entry in aws_autoscaling_group_tag.node_template : entry
        if entry.tag[0].key == "k8s.io/cluster-autoscaler/node-template/${key}" && entry.tag[0].value == value
      ]) == 2
    ])
    error_message = "An empty GPU pool must tell the autoscaler its label and its taint."
  }
  assert {
    condition     = aws_launch_template.this.block_device_mappings[0].ebs[0].encrypted == "true"
    error_message = "The nodes' disks must be encrypted."
  }
  assert {
    condition = (
      aws_launch_template.this.metadata_options[0].http_tokens == "required"
      && aws_launch_template.this.metadata_options[0].http_put_response_hop_limit == 1
    )
    error_message = "A pod must not reach its node's credentials."
  }
}
