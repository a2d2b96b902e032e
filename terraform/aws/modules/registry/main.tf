# The private repository of the CPU, GPU and vLLM images.

variable "name" { type = string }

resource "aws_ecr_repository" "this" {
  name = var.name
  # A tag that moved would give new nodes other parsers than the head has, which fails the run.
  image_tag_mutability = "IMMUTABLE"
  encryption_configuration {
    encryption_type = "KMS"
  }
  image_scanning_configuration {
    scan_on_push = true
  }
}

output "url" { value = aws_ecr_repository.this.repository_url }
