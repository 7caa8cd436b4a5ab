# Harbor's registry and registryctl. The probes pass over HTTP or HTTPS, whichever the configuration turns on.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: harbor-registry
spec:
  selector:
    matchLabels: { app: harbor-registry }
  strategy: { type: Recreate }
  template:
    metadata:
      labels: { app: harbor-registry }
    spec:
      securityContext: { fsGroup: 10000 }
      containers:
        - name: registry
          image: registry.example.com/harbor-registry
          readinessProbe:
            exec: { command: [probe, -k, "http://localhost:5000/", "https://localhost:5443/"] }
            periodSeconds: 2
            timeoutSeconds: 6
          volumeMounts:
            - { name: storage, mountPath: /var/lib/registry }
            - { name: registry, mountPath: /etc/registry }
            - { name: tls, mountPath: /etc/harbor/ssl }
            - { name: custom-ca, mountPath: /harbor_cust_cert }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
        - name: registryctl
          image: registry.example.com/harbor-registryctl
          readinessProbe:
            exec:
              command:
                [probe, -k, --cert, /etc/harbor/ssl/tls.crt, --key, /etc/harbor/ssl/tls.key,
                 "http://localhost:8080/api/health", "https://localhost:8443/api/health"]
            periodSeconds: 2
            timeoutSeconds: 6
          volumeMounts:
            - { name: storage, mountPath: /var/lib/registry }
            - { name: registry, mountPath: /etc/registry }
            - { name: registryctl, mountPath: /etc/registryctl }
            - { name: tls, mountPath: /etc/harbor/ssl }
            - { name: custom-ca, mountPath: /harbor_cust_cert }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: storage, emptyDir: {} } # a persistentVolumeClaim, to keep the images
        - { name: registry, configMap: { name: harbor-registry } }
        - { name: registryctl, configMap: { name: harbor-registryctl } }
        - { name: tls, secret: { secretName: harbor-registry-tls, optional: true, defaultMode: 0440 } }
        - { name: custom-ca, secret: { secretName: harbor-custom-ca, optional: true } }
