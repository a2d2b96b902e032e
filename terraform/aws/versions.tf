terraform {
  required_version = ">= 1.11"
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.46" }
  }
}

provider "aws" {
  region = var.region
  default_tags {
    tags = { Application = "recorpus", Deployment = var.name }
  }
}
