apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../argocd
images:
  - name: registry.example.com/argocd
    newName: registry.example.com/argocd-debug
