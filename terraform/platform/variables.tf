variable "aws" {
  description = "From the `platform` output of terraform/aws."
  type = object({
    region             = string
    cluster_name       = string
    kubernetes_version = string
    namespace          = string
    role_arns          = object({ ray = string, spark = string, autoscaler = string })
    image_repository   = string
    store_uri          = string
    sources            = map(string)
  })
}

variable "image_tag" {
  description = "The images are TAG-cpu, TAG-gpu and TAG-vllm."
  type        = string
}

variable "chart_values" {
  description = "Overrides of cluster/kubernetes/values.yaml."
  type        = any
  default     = {}
}

variable "kubeconfig" {
  description = "The file that holds the cluster's context."
  type        = string
  default     = "~/.kube/config"
}
