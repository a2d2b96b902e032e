# The EKS control plane, which answers inside the VPC alone.

variable "name" { type = string }
variable "partition" { type = string }
variable "kubernetes_version" { type = string }
variable "subnet_ids" { type = list(string) }

resource "aws_iam_role" "this" {
  name = "${var.name}-control-plane"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "eks.amazonaws.com" }
      Action    = "sts:AssumeRole"
    }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  role       = aws_iam_role.this.name
  policy_arn = "arn:${var.partition}:iam::aws:policy/AmazonEKSClusterPolicy"
}

# The group that EKS would make keeps its logs for ever.
resource "aws_cloudwatch_log_group" "this" {
  name              = "/aws/eks/${var.name}/cluster"
  retention_in_days = 30
}

resource "aws_eks_cluster" "this" {
  name                          = var.name
  version                       = var.kubernetes_version
  role_arn                      = aws_iam_role.this.arn
  enabled_cluster_log_types     = ["audit", "authenticator"]
  bootstrap_self_managed_addons = false
  vpc_config {
    subnet_ids              = var.subnet_ids
    endpoint_private_access = true
    endpoint_public_access  = false
  }
  access_config {
    authentication_mode                         = "API"
    bootstrap_cluster_creator_admin_permissions = true
  }
  depends_on = [aws_iam_role_policy_attachment.this, aws_cloudwatch_log_group.this]
}

resource "aws_eks_addon" "network" {
  cluster_name = aws_eks_cluster.this.name
  addon_name   = "vpc-cni"
  # Standalone Spark runs whatever it is sent, so a NetworkPolicy must really be enforced.
  configuration_values = jsonencode({ enableNetworkPolicy = "true" })
}

resource "aws_eks_addon" "proxy" {
  cluster_name = aws_eks_cluster.this.name
  addon_name   = "kube-proxy"
}

resource "aws_iam_openid_connect_provider" "this" {
  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
}

output "name" {
  value = aws_eks_cluster.this.name
  # No node becomes ready without them.
  depends_on = [aws_eks_addon.network, aws_eks_addon.proxy]
}

output "kubernetes_version" { value = aws_eks_cluster.this.version }
output "host" { value = trimprefix(aws_eks_cluster.this.endpoint, "https://") }
output "security_group_id" { value = aws_eks_cluster.this.vpc_config[0].cluster_security_group_id }

output "identity_provider" {
  value = {
    arn    = aws_iam_openid_connect_provider.this.arn
    issuer = trimprefix(aws_iam_openid_connect_provider.this.url, "https://")
  }
}
