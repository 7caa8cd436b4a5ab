# Builds the ConfigMap `definition`, and pushes with the Secret `registry`. It passes the restricted pod policy.
apiVersion: batch/v1
kind: Job
metadata:
  name: build
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: build
          image: registry.example.com/tools/scratchkit:latest
          # The digest becomes the pod's termination message.
          args: [build, --push, --digest-file, /dev/termination-log]
          env:
            - { name: DOCKER_CONFIG, value: /registry }
          volumeMounts:
            - { name: definition, mountPath: /work, readOnly: true }
            - { name: registry, mountPath: /registry, readOnly: true }
            - { name: tmp, mountPath: /tmp }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: definition
          configMap: { name: definition }
        - name: registry
          secret:
            secretName: registry
            items: [{ key: .dockerconfigjson, path: config.json }]
        - name: tmp
          emptyDir: {}
