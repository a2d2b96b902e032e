# A role for each service account that calls AWS. No access key exists anywhere.

locals {
  roles = {
    ray = {
      account    = "${var.namespace}:ray"
      statements = concat(local.read_sources, local.write_store, local.erase_store_history)
    }
    spark = {
      account    = "${var.namespace}:spark"
      statements = local.write_store
    }
    autoscaler = {
      account    = "kube-system:cluster-autoscaler"
      statements = local.scale_pools
    }
  }
}

resource "aws_iam_role" "this" {
  for_each = local.roles
  name     = "${var.cluster_name}-${each.key}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Federated = var.identity_provider.arn }
      Action    = "sts:AssumeRoleWithWebIdentity"
      Condition = {
        StringEquals = {
          "${var.identity_provider.issuer}:aud" = "sts.amazonaws.com"
          "${var.identity_provider.issuer}:sub" = "system:serviceaccount:${each.value.account}"
        }
      }
    }]
  })
}

resource "aws_iam_role_policy" "this" {
  for_each = local.roles
  role     = aws_iam_role.this[each.key].name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for statement in each.value.statements : merge({ Effect = "Allow" }, statement)]
  })
}

output "arns" { value = { for name, role in aws_iam_role.this : name => role.arn } }
