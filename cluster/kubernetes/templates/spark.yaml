{{- $spark := .Values.spark }}
{{- /* The rest of a worker's memory is for its Python processes and the JVM's own needs. */}}
{{- $heap := printf "%dg" (div (mul $spark.memoryGb 2) 3) }}
{{- $master := dict "pool" "system" "replicas" 1 "size" (dict "cpus" "500m" "memoryGb" 2) }}
{{- $worker := dict "pool" "cpu" "replicas" $spark.workers "size" $spark }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: spark-driver
data:
  spark-defaults.conf: |
    spark.driver.memory {{ $spark.driverMemoryGb }}g
    spark.executor.memory {{ $heap }}
---
apiVersion: v1
kind: Service
metadata:
  name: spark-master
spec:
  selector:
    app: spark-master
  ports:
    - name: spark
      port: 7077
{{- range $part, $shape := dict "master" $master "worker" $worker }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spark-{{ $part }}
spec:
  replicas: {{ $shape.replicas }}
  # Two masters behind one service would each know only some of the workers.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: spark-{{ $part }}
  template:
    metadata:
      labels:
        app: spark-{{ $part }}
    spec:
      {{- include "pod" (dict "account" "spark" "pool" $shape.pool) | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: spark
          {{- include "container" (dict "values" $.Values "variant" "cpu" "size" $shape.size) | nindent 10 }}
          {{- if eq $part "master" }}
            - name: SPARK_MASTER_OPTS
              value: -Dspark.master.rest.enabled=false
          command: [spark-class, org.apache.spark.deploy.master.Master]
          readinessProbe:
            tcpSocket:
              port: 7077
          {{- else }}
            # Every application leaves a folder behind.
            - name: SPARK_WORKER_OPTS
              value: -Dspark.worker.cleanup.enabled=true
          command:
            - spark-class
            - org.apache.spark.deploy.worker.Worker
            - --cores
            - {{ $spark.cpus | quote }}
            - --memory
            - {{ $heap }}
            - --work-dir
            - /tmp/spark
            - spark://spark-master:7077
          {{- end }}
{{- end }}
