# One efatx on a node with EFA. It needs the EFA device plugin, an image from configs/Containerfile, and a token:
#   kubectl create secret generic efatx-token --from-literal=token="$(openssl rand -hex 32)"
# See docs/deployment.md, above all for the memlock limit.
apiVersion: v1
kind: ConfigMap
metadata:
  name: efatx
data:
  efatx.yaml: |
    http:
      listen: "0.0.0.0:8080"
      tokenFile: /etc/efatx-token/token
    stateDir: /var/lib/efatx
    # The kernel hides RDMA counters from a pod's own sysfs.
    links: {sysfs: /host/sys}
    log: {format: json}
    # Queues, buffers and what their EFA connections pin. The container's memory limit must hold this, the JVM (a
    # quarter of that limit) and 15 MiB for each connection: 4Gi is enough for 60 connections.
    limits: {queueMemory: 2GiB}
---
apiVersion: v1
kind: Service
metadata:
  name: efatx
spec:
  # Headless, since peers must reach the pod's own address.
  clusterIP: None
  selector: {app: efatx}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: efatx
spec:
  serviceName: efatx
  replicas: 1
  selector:
    matchLabels: {app: efatx}
  template:
    metadata:
      labels: {app: efatx}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than drainTimeout.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # A pod cannot set its memlock limit: it inherits the container runtime's, which needs LimitMEMLOCK=infinity on
        # the node. This keeps the pod from starting, and logs the fix, if that or the device is missing.
        - name: doctor
          image: efatx:1.0.0
          args: [doctor, --provider, efa, --sysfs, /host/sys]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits: {vpc.amazonaws.com/efa: 1, memory: 512Mi}
          volumeMounts:
            - {name: sysfs, mountPath: /host/sys, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: efatx
          image: efatx:1.0.0
          args: [serve, --config, /etc/efatx/efatx.yaml]
          env:
            - {name: JAVA_OPTS, value: -Xmx512m}
          ports:
            - {name: http, containerPort: 8080}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 2}
            limits: {vpc.amazonaws.com/efa: 1, memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          volumeMounts:
            - {name: config, mountPath: /etc/efatx, readOnly: true}
            - {name: token, mountPath: /etc/efatx-token, readOnly: true}
            - {name: state, mountPath: /var/lib/efatx}
            - {name: sysfs, mountPath: /host/sys, readOnly: true}
            # Native libraries are unpacked here.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: efatx}
        - name: token
          secret: {secretName: efatx-token, defaultMode: 0440}
        - name: sysfs
          hostPath: {path: /sys, type: Directory}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
