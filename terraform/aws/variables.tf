variable "region" {
  description = "The AWS region."
  type        = string
}

variable "name" {
  description = "Names the cluster, and starts the name of everything else."
  type        = string
  default     = "recorpus"
  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,22}[a-z0-9]$", var.name))
    error_message = "Use 2 to 24 lower-case letters, digits and hyphens: it is part of bucket names."
  }
}

variable "sources" {
  description = "Existing s3:// prefixes, by source name. With none, a bucket for documents is made."
  type        = map(string)
  default     = {}
  validation {
    condition     = alltrue([for uri in var.sources : can(regex("^s3://[a-z0-9.-]+(/[^*?$]*)?$", uri))])
    error_message = "A source is s3://BUCKET or s3://BUCKET/PREFIX, without *, ? or $, which IAM would expand."
  }
}

variable "source_key_arns" {
  description = "The customer-managed KMS keys that encrypt the sources."
  type        = list(string)
  default     = []
}

variable "zones" {
  description = "Availability zones, which must offer the pools' instance types. Default: a and b."
  type        = list(string)
  default     = null
  validation {
    condition     = var.zones == null ? true : length(var.zones) >= 2 && length(var.zones) <= 7
    error_message = "EKS needs two zones, and the network has room for seven."
  }
}

variable "cidr" {
  description = "The VPC's addresses."
  type        = string
  default     = "10.40.0.0/16"
}

variable "kubernetes_version" {
  description = "The minor version of EKS, its nodes and the autoscaler."
  type        = string
  default     = "1.35"
}

variable "system_instance_type" {
  description = "The node that holds the Ray head, and with it the driver."
  type        = string
  default     = "m7i.2xlarge"
}

variable "cpu_pool" {
  description = "Nodes for parsing and Spark. The instance types must be of one size."
  type = object({
    instance_types = optional(list(string), ["m7i.4xlarge"])
    max_nodes      = optional(number, 8)
    spot           = optional(bool, false)
  })
  default = {}
}

variable "gpu_pools" {
  description = "GPU pools by name. Spot pools are tried first."
  type = map(object({
    instance_types = optional(list(string), ["g6e.2xlarge"])
    max_nodes      = optional(number, 4)
    spot           = optional(bool, false)
  }))
  default = { first = { spot = true }, fallback = {} }
}
