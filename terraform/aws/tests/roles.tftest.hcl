mock_provider "aws" {
  source = "./tests/mocks"
}

run "roles_have_the_least_privilege" {
  module {
    source = "./modules/roles"
  }
  variables {
    cluster_name      = "corpus"
    partition         = "aws"
    namespace         = "recorpus"
    identity_provider = { arn = "provider", issuer = "issuer" }
    store             = { name = "store", key_arn = "store-key" }
    source_uris       = ["s3://archive/news", "s3://archive/mail/", "s3://whole"]
    source_key_arns   = ["source-key"]
  }

  assert {
    condition = toset(flatten([
      for statement in jsondecode(aws_iam_role_policy.this["ray"].policy).Statement : [
        for pair in setproduct(statement.Action, statement.Resource) :
        trimspace("${pair[0]} ${trimprefix(pair[1], "arn:aws:s3:::")} ${try(statement.Condition.StringLike["s3:prefix"], "")}")
        if !contains(["arn:aws:s3:::store", "arn:aws:s3:::store/*", "store-key"], pair[1])
      ]
      ])) == toset([
      "s3:ListBucket archive news/*",
      "s3:ListBucket archive mail/*",
      "s3:ListBucket whole",
      "s3:GetObject archive/news/*",
      "s3:GetObject archive/mail/*",
      "s3:GetObject whole/*",
      "kms:Decrypt source-key",
    ])
    error_message = "Outside the store, Ray may only list and read the sources' own prefixes."
  }
  assert {
    condition = length(setsubtract(
      ["s3:ListBucketVersions", "s3:DeleteObjectVersion", "s3:ListBucketMultipartUploads", "s3:AbortMultipartUpload"],
      flatten(jsondecode(aws_iam_role_policy.this["ray"].policy).Statement[*].Action),
    )) == 0
    error_message = "Purge must be able to erase old object versions and unfinished uploads."
  }
  assert {
    condition = (
      toset(flatten(jsondecode(aws_iam_role_policy.this["spark"].policy).Statement[*].Resource))
      == toset(["arn:aws:s3:::store", "arn:aws:s3:::store/*", "store-key"])
    )
    error_message = "Spark may reach the store alone."
  }
  assert {
    condition = alltrue([
      for statement in jsondecode(aws_iam_role_policy.this["autoscaler"].policy).Statement :
      can(statement.Condition.StringEquals["aws:ResourceTag/k8s.io/cluster-autoscaler/corpus"])
      || alltrue([for action in statement.Action : can(regex(":(Describe|Get)", action))])
    ])
    error_message = "The autoscaler may change this cluster's pools alone."
  }
  assert {
    # Named one by one: Terraform 1.15 crashes when a failure makes it print a whole role.
    condition = [
      for policy in [
        aws_iam_role.this["ray"].assume_role_policy,
        aws_iam_role.this["spark"].assume_role_policy,
        aws_iam_role.this["autoscaler"].assume_role_policy,
      ] : one(jsondecode(policy).Statement).Condition.StringEquals["issuer:sub"]
      ] == [
      "system:serviceaccount:recorpus:ray",
      "system:serviceaccount:recorpus:spark",
      "system:serviceaccount:kube-system:cluster-autoscaler",
    ]
    error_message = "Each role must trust one service account."
  }
}
