{{- $dashboards := .Values.dashboards | default dict }}
{{- $podMonitor := .Values.podMonitor | default dict }}
{{- $alerts := .Values.alerts | default dict }}
{{- if $dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s-dashboards" .Release.Name | quote }}
  namespace: {{ $dashboards.namespace | default .Release.Namespace | quote }}
  labels: {{ toJson $dashboards.labels }}
data:
  {{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
  lz-{{ base $path }}: {{ $.Files.Get $path | toJson }}
  {{- end }}
{{- end }}
{{- if $podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $podMonitor.labels }}
spec:
  selector:
    matchLabels:
      {{- include "lz.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      honorLabels: true # or each run's namespace would give way to the operator's
{{- end }}
{{- if $alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $alerts.labels }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
