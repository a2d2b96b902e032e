variable "cluster_name" { type = string }
variable "kubernetes_version" { type = string }
variable "partition" { type = string }
variable "subnet_ids" { type = list(string) }

variable "pools" {
  description = "Node pools by name. A pool's role is system, cpu or gpu, and pods select by it."
  type = map(object({
    role           = string
    instance_types = list(string)
    max_nodes      = number
    spot           = bool
  }))
}
