apiVersion: apps/v1
kind: Deployment
metadata:
  name: refprep
  labels:
    app.kubernetes.io/name: refprep
spec:
  # No replicas here: the autoscaler sets them, and each apply would undo that.
  selector:
    matchLabels:
      app.kubernetes.io/name: refprep
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: refprep
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      # Over the drain delay, queue timeout, deadline and I/O timeout together.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      # The links would be variables named REFPREP_*, like the settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: refprep
      containers:
        - name: refprep
          image: refprep # kustomization.yaml names the registry and tag.
          ports:
            - name: http
              containerPort: 8080
            - name: metrics
              containerPort: 9090
          env:
            # A scraper that follows the annotations sends no key, so the metrics have a port that the Service leaves out.
            - name: REFPREP_METRICS_LISTEN
              value: 0.0.0.0:9090
            - name: REFPREP_MAX_MEMORY
              value: 1GiB
            # Time for the cluster to stop sending requests to a pod that is ending.
            - name: REFPREP_DRAIN_DELAY
              value: 5s
            - name: REFPREP_API_KEY
              valueFrom:
                secretKeyRef:
                  name: refprep
                  key: api-key
                  optional: true
          resources:
            requests:
              cpu: "2"
              memory: 1536Mi
            limits:
              cpu: "2" # Also the number of workers.
              memory: 1536Mi # 1.5 times REFPREP_MAX_MEMORY.
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 3
            failureThreshold: 3
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
