# Clones over SSH. The Secret git-ssh holds identity and known_hosts.
apiVersion: batch/v1
kind: Job
metadata:
  name: git-clone
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      # The key belongs to root and to this group. ssh minds a key's mode only where the caller owns it.
      securityContext: { fsGroup: 65532 }
      containers:
        - name: git
          image: registry.example.com/git
          args: [clone, --recurse-submodules, "ssh://git@git.example.com:22/config", /work/config]
          env:
            - name: GIT_SSH_COMMAND
              value: ssh -i /ssh/identity -o UserKnownHostsFile=/ssh/known_hosts -o StrictHostKeyChecking=yes
          volumeMounts:
            - { name: ssh, mountPath: /ssh }
            - { name: work, mountPath: /work }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: ssh, secret: { secretName: git-ssh, defaultMode: 0440 } }
        - { name: work, emptyDir: {} }
