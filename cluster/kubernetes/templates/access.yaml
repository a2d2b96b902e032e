# Standalone Spark has no authentication, so only Ray's job server, which wants a token, can be
# reached from outside the namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: recorpus
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
    - ports:
        - port: 8265
{{- with .Values.ray.clientRanges }}
---
apiVersion: v1
kind: Service
metadata:
  name: ray-jobs
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-type: nlb
    service.beta.kubernetes.io/aws-load-balancer-internal: "true"
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: {{ toJson . }}
  selector:
    ray.io/cluster: recorpus
    ray.io/node-type: head
  ports:
    - name: jobs
      port: 8265
{{- end }}
