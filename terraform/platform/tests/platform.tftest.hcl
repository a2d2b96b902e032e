mock_provider "helm" {}

variables {
  image_tag = "1"
  aws = {
    region             = "eu-west-1"
    cluster_name       = "corpus"
    kubernetes_version = "1.36"
    namespace          = "recorpus"
    role_arns          = { ray = "ray-role", spark = "spark-role", autoscaler = "autoscaler-role" }
    image_repository   = "registry.example/corpus"
    store_uri          = "s3://corpus/store"
    sources            = { news = "s3://archive/news" }
  }
}

run "pools_can_grow_from_zero" {
  command = plan

  assert {
    condition     = yamldecode(helm_release.autoscaler.values[0]).autoDiscovery.clusterName == "corpus"
    error_message = "The autoscaler must find this cluster's pools."
  }
  assert {
    condition = yamldecode(helm_release.autoscaler.values[0]).rbac.serviceAccount == {
      name        = "cluster-autoscaler"
      annotations = { "eks.amazonaws.com/role-arn" = "autoscaler-role" }
    }
    error_message = "The autoscaler must run as the service account that its role trusts."
  }
  assert {
    condition     = startswith(yamldecode(helm_release.autoscaler.values[0]).image.tag, "v1.36.")
    error_message = "The autoscaler must have the minor version of Kubernetes."
  }
}

run "the_dag_is_given_the_store_and_every_source" {
  command = plan

  assert {
    condition     = output.airflow_variable.store == "s3://corpus/store" && contains(output.airflow_variable.arguments, "sources.news.uri=s3://archive/news")
    error_message = "The DAG's variable must name the store and the sources."
  }
}
