apiVersion: v2
name: recorpus
description: A Ray cluster and a standalone Spark cluster for recorpus. Needs the KubeRay operator.
version: 0.2.0
