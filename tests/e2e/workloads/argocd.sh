#!/bin/bash
# images/argocd and images/argocd-strict, with the real argocd program.
. workloads/common.sh
. workloads/servers.sh

helm create chart >/dev/null
rm -r chart/templates/*
config_map chart >chart/templates/map.yaml
helm package chart --destination www/charts
helm repo index www/charts

. workloads/argocd-applications.sh
. workloads/argocd-replay.sh
