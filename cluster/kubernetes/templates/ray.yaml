{{- $ray := .Values.ray }}
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: recorpus
spec:
  rayVersion: {{ $ray.version | quote }}
  authOptions:
    mode: token
  # Otherwise a new image would reach new workers and not the head.
  upgradeStrategy:
    type: Recreate
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 120
    {{- include "unprivileged" . | nindent 4 }}
  headGroupSpec:
    # The head holds the driver, and takes no tasks.
    rayStartParams:
      num-cpus: "0"
    template:
      metadata:
        annotations:
          cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
      spec:
        {{- include "pod" (dict "account" "ray" "pool" "system") | nindent 8 }}
        containers:
          - name: ray
            {{- include "container" (dict "values" .Values "variant" "cpu" "size" $ray.head) | nindent 12 }}
              - name: RECORPUS_STORE
                value: {{ required "Set store." .Values.store }}
              - name: SPARK_CONF_DIR
                value: /etc/spark
            {{- include "secret" . | nindent 12 }}
            volumeMounts:
              - name: spark
                mountPath: /etc/spark
        volumes:
          - name: spark
            configMap:
              name: spark-driver
  workerGroupSpecs:
    {{- range $pool, $variant := dict "cpu" "cpu" "gpu" $ray.gpu.image }}
    {{- $size := get $ray $pool }}
    - groupName: {{ $pool }}
      replicas: 0
      minReplicas: 0
      maxReplicas: {{ $size.max }}
      {{- if eq $pool "gpu" }}
      # With CPUs to offer, a GPU node would be started and kept for parsing.
      rayStartParams:
        num-cpus: "0"
      {{- else }}
      rayStartParams: {}
      {{- end }}
      template:
        spec:
          {{- include "pod" (dict "account" "ray" "pool" $pool) | nindent 10 }}
          # The account may change the RayCluster for the autoscaler's sake. Parsers do not need that.
          automountServiceAccountToken: false
          {{- if eq $pool "gpu" }}
          tolerations:
            - key: nvidia.com/gpu
              operator: Exists
              effect: NoSchedule
          {{- end }}
          containers:
            - name: ray
              {{- include "container" (dict "values" $.Values "variant" $variant "size" $size) | nindent 14 }}
              {{- include "secret" $ | nindent 14 }}
    {{- end }}
