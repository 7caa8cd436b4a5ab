# The parts that the plugin adds to the Deployment of Argo Rollouts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argo-rollouts
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: argo-rollouts }
  template:
    metadata:
      labels: { app.kubernetes.io/name: argo-rollouts }
    spec:
      imagePullSecrets:
        - name: plugin-registry
      initContainers:
        - name: copy-gwapi-plugin
          image: registry.example.com/plugin-carrier
          command: [/bin/sh, -c]
          args: [cp /bin/rollouts-plugin-trafficrouter-gatewayapi /plugins]
          # Puts the cause of a failed copy into `kubectl describe pod`.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: gwapi-plugin, mountPath: /plugins }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      containers:
        - name: argo-rollouts
          image: quay.io/argoproj/argo-rollouts
          volumeMounts:
            - { name: gwapi-plugin, mountPath: /plugins }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: gwapi-plugin, emptyDir: {} }
