apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lz.metadata" . | nindent 2 }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ hasKey .Values "replicas" | ternary .Values.replicas 1 }}
  # Runs go on without an operator, and this way two versions never take turns.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "lz.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lz.selector" . | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "lz.selector" . | nindent 14 }}
      containers:
        - name: operator
          image: {{ include "lz.image" (list . "operator") | quote }}
          env:
            - name: LZ_RUN_DEFAULTS
              value: {{ dict "image" (include "lz.image" (list . "workloads")) "tpuImage" (include "lz.image" (list . "workloads-tpu")) "prices" (.Values.prices | default dict) | toJson | quote }}
            - {name: LZ_NAMESPACE, value: {{ .Release.Namespace | quote }}}
            - {name: LZ_LEASE, value: {{ .Release.Name | quote }}}
            - {name: LZ_WATCHED_NAMESPACES, value: {{ join " " .Values.namespaces | quote }}}
            # Its name in the Lease. Without it kopf would also crash, for want of a user name.
            - name: POD_ID
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
