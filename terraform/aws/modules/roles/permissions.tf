locals {
  s3    = "arn:${var.partition}:s3:::"
  store = "${local.s3}${var.store.name}"
  # With the slash, access to reports/ is not also access to reports-private/.
  sources = [
    for uri in var.source_uris :
    regex("^s3://(?P<bucket>[^/]+)/(?P<prefix>.*)$", "${trimsuffix(uri, "/")}/")
  ]

  read_sources = concat(
    [for source in local.sources : {
      Action   = ["s3:ListBucket"]
      Resource = ["${local.s3}${source.bucket}"]
    } if source.prefix == ""],
    [for source in local.sources : {
      Action    = ["s3:ListBucket"]
      Resource  = ["${local.s3}${source.bucket}"]
      Condition = { StringLike = { "s3:prefix" = "${source.prefix}*" } }
    } if source.prefix != ""],
    [{
      Action   = ["s3:GetObject"]
      Resource = [for source in local.sources : "${local.s3}${source.bucket}/${source.prefix}*"]
    }],
    [for key in var.source_key_arns : { Action = ["kms:Decrypt"], Resource = [key] }],
  )

  write_store = [
    { Action = ["s3:ListBucket", "s3:ListBucketMultipartUploads"], Resource = [local.store] },
    {
      Action   = ["s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
      Resource = ["${local.store}/*"]
    },
    { Action = ["kms:Decrypt", "kms:GenerateDataKey"], Resource = [var.store.key_arn] },
  ]

  # `recorpus purge` also removes what the bucket keeps of deleted and replaced files.
  erase_store_history = [
    { Action = ["s3:ListBucketVersions"], Resource = [local.store] },
    { Action = ["s3:DeleteObjectVersion"], Resource = ["${local.store}/*"] },
  ]

  scale_pools = [
    {
      Action = [
        "autoscaling:DescribeAutoScalingGroups",
        "autoscaling:DescribeAutoScalingInstances",
        "autoscaling:DescribeLaunchConfigurations",
        "autoscaling:DescribeScalingActivities",
        "autoscaling:DescribeTags",
        "ec2:DescribeImages",
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeLaunchTemplateVersions",
        "ec2:GetInstanceTypesFromInstanceRequirements",
      ]
      Resource = ["*"]
    },
    {
      Action   = ["eks:DescribeNodegroup"]
      Resource = ["arn:${var.partition}:eks:*:*:nodegroup/${var.cluster_name}/*"]
    },
    {
      Action   = ["autoscaling:SetDesiredCapacity", "autoscaling:TerminateInstanceInAutoScalingGroup"]
      Resource = ["*"]
      Condition = {
        StringEquals = { "aws:ResourceTag/k8s.io/cluster-autoscaler/${var.cluster_name}" = "owned" }
      }
    },
  ]
}
