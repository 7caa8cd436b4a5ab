# The parts of the updater's Deployment that make it trust the certificates in the Secret image-updater-ca.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-image-updater-controller
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: argocd-image-updater }
  template:
    metadata:
      labels: { app.kubernetes.io/name: argocd-image-updater }
    spec:
      containers:
        - name: manager
          image: registry.example.com/image-updater
          # No `command`: it would bypass the launcher, which reads the certificates.
          args: [run]
          volumeMounts:
            - { name: ca, mountPath: /app/config/ca }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: ca, secret: { secretName: image-updater-ca, optional: true } }
        - { name: tmp, emptyDir: {} }
