{{- $account := dict "kind" "ServiceAccount" "name" .Release.Name "namespace" .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "lz.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
{{- range $namespace := .Values.namespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "lz.metadata" $ | nindent 2 }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
rules:
  - {apiGroups: [lz-operator.dev], resources: [gotrainingruns], verbs: [get, list, watch]}
  - {apiGroups: [lz-operator.dev], resources: [gotrainingruns/status], verbs: [update]}
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [services], verbs: [get, list, watch, create, patch, delete]}
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
  # It makes each run's Secret, and reads it to ask the store for progress.
  - {apiGroups: [""], resources: [secrets], verbs: [get, create]}
  # It grows a claim, and relabels one that a new run takes over. It can never delete one.
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, list, watch]}
  {{- if not $namespace }}
  # A node's labels say whether its pods pay spot prices.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "lz.metadata" $ | nindent 2 }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.Release.Name | quote }}}
subjects: [{{ toJson $account }}]
{{- end }}
{{- $leader := printf "%s-leader" .Release.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ quote $leader }}, namespace: {{ .Release.Namespace | quote }}}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .Release.Name | quote }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ quote $leader }}, namespace: {{ .Release.Namespace | quote }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $leader }}}
subjects: [{{ toJson $account }}]
