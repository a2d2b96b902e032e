{{- with .Values.nightly.schedule }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
spec:
  schedule: {{ quote . }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The Ray job outlives this pod, so a second pod would only find the store held.
      backoffLimit: 0
      template:
        spec:
          {{- include "pod" (dict "account" "default" "pool" "system") | nindent 10 }}
          automountServiceAccountToken: false
          restartPolicy: Never
          containers:
            - name: submit
              {{- include "container" (dict "values" $.Values "variant" "cpu" "size" (dict "cpus" "250m" "memoryGb" 1)) | nindent 14 }}
                - name: RAY_AUTH_MODE
                  value: token
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: recorpus
                      key: auth_token
              command:
                - ray
                - job
                - submit
                - --address
                - http://recorpus-head-svc:8265
                - --runtime-env
                - jobs/runtime-env.yaml
                - --
              args:
                - python
                - jobs/ray_job.py
                {{- range $.Values.nightly.arguments }}
                - {{ quote . }}
                {{- end }}
                {{- range $name, $uri := $.Values.sources }}
                - --set
                - {{ printf "sources.%s.uri=%s" $name $uri | quote }}
                {{- end }}
{{- end }}
