apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../argocd
images:
  - name: registry.example.com/argocd
    newName: registry.example.com/argocd-strict
patches:
  # The only container of upstream's that names sh.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: argocd-repo-server
      spec:
        template:
          spec:
            initContainers:
              - name: copyutil
                command: [/usr/libexec/git-core/sh, -c]
                args:
                  - cp /usr/local/bin/argocd /var/run/argocd/ && ln -sf argocd /var/run/argocd/argocd-cmp-server
