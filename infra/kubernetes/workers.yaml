# Dask workers for a scheduler and a Prefect server that run elsewhere. They read their settings from
# the secret `textspot`: DASK_SCHEDULER_ADDRESS, PREFECT_API_URL and the AWS_* variables.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: textspot-worker
spec:
  replicas: 4
  selector:
    matchLabels: {app.kubernetes.io/name: textspot-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: textspot-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: textspot
          command: [dask, worker, --nthreads, "1", --memory-limit, "0", --no-dashboard]
          envFrom:
            - secretRef: {name: textspot}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: home, mountPath: /home/textspot}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
