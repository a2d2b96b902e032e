mock_provider "aws" {
  source = "./tests/mocks"
}

variables {
  region = "eu-west-1"
}

run "an_empty_account_gets_a_bucket_for_documents" {
  assert {
    condition     = output.platform.aws.sources.main == "s3://recorpus-docs-111122223333-eu-west-1"
    error_message = "With no sources, the new bucket must be the main source."
  }
}

run "existing_sources_are_used_as_they_are" {
  command = plan
  variables {
    sources = { news = "s3://archive/news" }
  }

  assert {
    condition     = length(module.documents) == 0 && tomap(output.sources) == var.sources
    error_message = "With sources, no bucket for documents may be made."
  }
}

run "a_wildcard_cannot_widen_a_source" {
  command = plan
  variables {
    sources = { all = "s3://archive/*" }
  }
  expect_failures = [var.sources]
}
