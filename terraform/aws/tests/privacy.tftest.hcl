mock_provider "aws" {
  source = "./tests/mocks"
}

variables {
  name      = "corpus"
  region    = "eu-west-1"
  partition = "aws"
}

run "buckets_are_private_and_encrypted" {
  module {
    source = "./modules/bucket"
  }

  assert {
    condition = alltrue([
      aws_s3_bucket_public_access_block.this.block_public_acls,
      aws_s3_bucket_public_access_block.this.block_public_policy,
      aws_s3_bucket_public_access_block.this.ignore_public_acls,
      aws_s3_bucket_public_access_block.this.restrict_public_buckets,
    ])
    error_message = "A bucket must block every kind of public access."
  }
  assert {
    condition = [
      for default in one(aws_s3_bucket_server_side_encryption_configuration.this.rule).apply_server_side_encryption_by_default :
      [default.sse_algorithm, default.kms_master_key_id]
    ] == [["aws:kms", aws_kms_key.this.arn]]
    error_message = "A bucket must be encrypted under its own key."
  }
  assert {
    condition = [
      for statement in jsondecode(aws_s3_bucket_policy.this.policy).Statement :
      [statement.Effect, statement.Condition]
    ] == [["Deny", { Bool = { "aws:SecureTransport" = "false" } }]]
    error_message = "A bucket's policy must refuse plain HTTP, and grant nothing."
  }
}

run "nodes_can_call_out_and_cannot_be_called" {
  module {
    source = "./modules/network"
  }
  variables {
    cidr  = "10.0.0.0/16"
    zones = ["eu-west-1a", "eu-west-1b"]
  }

  assert {
    condition     = !anytrue(aws_subnet.private[*].map_public_ip_on_launch)
    error_message = "A subnet must give out no public address."
  }
  assert {
    condition = (
      toset(output.subnet_ids) == toset(aws_route_table_association.private[*].subnet_id)
      && toset(aws_route_table_association.private[*].route_table_id) == toset([aws_route.outbound.route_table_id])
      && aws_route.outbound.nat_gateway_id == aws_nat_gateway.this.id
    )
    error_message = "The nodes' subnets must reach the internet through the NAT gateway."
  }
}

run "the_kubernetes_api_is_private" {
  module {
    source = "./modules/cluster"
  }
  variables {
    kubernetes_version = "1.35"
    subnet_ids         = ["subnet-a", "subnet-b"]
  }

  assert {
    condition     = !aws_eks_cluster.this.vpc_config[0].endpoint_public_access && aws_eks_cluster.this.vpc_config[0].endpoint_private_access
    error_message = "The Kubernetes API must answer inside the VPC alone."
  }
  assert {
    condition     = jsondecode(aws_eks_addon.network.configuration_values).enableNetworkPolicy == "true"
    error_message = "Network policies must be enforced."
  }
}

run "the_tunnel_takes_no_connection" {
  module {
    source = "./modules/tunnel"
  }
  variables {
    vpc_id                    = "vpc-a"
    subnet_id                 = "subnet-a"
    cluster_security_group_id = "sg-a"
  }

  assert {
    condition     = !aws_instance.this.associate_public_ip_address && length(aws_security_group.this.ingress) == 0
    error_message = "The tunnel must have no public address and no open port."
  }
  assert {
    condition     = aws_vpc_security_group_ingress_rule.api.referenced_security_group_id == aws_security_group.this.id
    error_message = "The cluster must let in the tunnel, and no range of addresses."
  }
  assert {
    condition     = aws_instance.this.root_block_device[0].encrypted
    error_message = "The tunnel's disk must be encrypted."
  }
}
