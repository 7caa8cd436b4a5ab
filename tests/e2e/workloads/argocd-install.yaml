# Takes the place of upstream's install.yaml: the two services that use the image's tools, started in the same way.
apiVersion: apps/v1
kind: Deployment
metadata: { name: argocd-repo-server }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: argocd-repo-server } }
  strategy: { type: Recreate }
  template:
    metadata: { labels: { app.kubernetes.io/name: argocd-repo-server } }
    spec:
      initContainers:
        - name: copyutil
          image: quay.io/argoproj/argocd
          command: [sh, -c]
          args:
            - /bin/cp /usr/local/bin/argocd /var/run/argocd/argocd && /bin/ln -sf /var/run/argocd/argocd /var/run/argocd/argocd-cmp-server
          volumeMounts: [{ name: var-files, mountPath: /var/run/argocd }]
          securityContext: &restricted
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      containers:
        - name: argocd-repo-server
          image: quay.io/argoproj/argocd
          args: [/usr/local/bin/argocd-repo-server]
          envFrom: [{ configMapRef: { name: addresses } }]
          readinessProbe: { httpGet: { path: /healthz, port: 8084 }, periodSeconds: 1 }
          securityContext: *restricted
          volumeMounts:
            - { name: hosts, mountPath: /app/config/ssh }
            - { name: tls, mountPath: /app/config/tls }
            - { name: keys, mountPath: /app/config/gpg/source }
            - { name: keyring, mountPath: /app/config/gpg/keys }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: hosts, configMap: { name: argocd-ssh-known-hosts-cm } }
        - { name: tls, configMap: { name: argocd-tls-certs-cm } }
        - { name: keys, configMap: { name: argocd-gpg-keys-cm } }
        - { name: keyring, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: var-files, emptyDir: {} }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: argocd-application-controller }
spec:
  selector: { matchLabels: { app.kubernetes.io/name: argocd-application-controller } }
  template:
    metadata: { labels: { app.kubernetes.io/name: argocd-application-controller } }
    spec:
      containers:
        - name: argocd-application-controller
          image: quay.io/argoproj/argocd
          args: [/usr/local/bin/argocd-application-controller]
          envFrom: [{ configMapRef: { name: addresses } }]
          securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]
