# Upstream's manifests with this image. Save a release's manifests/install.yaml beside this file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml
images:
  - name: quay.io/argoproj/argocd
    newName: registry.example.com/argocd
    newTag: latest
