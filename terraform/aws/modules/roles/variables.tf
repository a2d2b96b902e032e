variable "cluster_name" { type = string }
variable "partition" { type = string }
variable "namespace" { type = string }
variable "identity_provider" { type = object({ arn = string, issuer = string }) }
variable "store" { type = object({ name = string, key_arn = string }) }
variable "source_uris" { type = list(string) }
variable "source_key_arns" { type = list(string) }
