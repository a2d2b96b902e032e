{{/* What every pod has. Takes the service account and the node pool's role. */}}
{{- define "pod" -}}
serviceAccountName: {{ .account }}
nodeSelector:
  recorpus/role: {{ .pool }}
# The variables that describe the service spark-master would be taken for Spark's own settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
{{- end }}

{{- define "unprivileged" -}}
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
{{- end }}

{{/* What every container has. Takes the values, the image's variant and a size. Ends inside `env`. */}}
{{- define "container" -}}
{{- $image := .values.image -}}
image: {{ required "Set image.repository." $image.repository }}:{{ required "Set image.tag." $image.tag }}-{{ .variant }}
{{ include "unprivileged" . }}
resources:
  # Requests default to the limits, and Ray and Spark size themselves by those.
  limits:
    cpu: {{ .size.cpus | quote }}
    memory: {{ .size.memoryGb }}Gi
    {{- if ne .variant "cpu" }}
    nvidia.com/gpu: 1
    {{- end }}
env:
  - name: AWS_REGION
    value: {{ required "Set region." .values.region }}
  # Spark announces itself by host name, and no other pod can resolve a pod's name.
  - name: SPARK_LOCAL_HOSTNAME
    valueFrom:
      fieldRef:
        fieldPath: status.podIP
{{- end }}

{{- define "secret" -}}
{{- with .Values.secret -}}
envFrom:
  - secretRef:
      name: {{ . }}
{{- end }}
{{- end }}
