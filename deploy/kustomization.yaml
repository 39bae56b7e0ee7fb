# kubectl apply -k deploy
# inference-service.yaml and inference-graph.yaml need KServe, so they are applied on their own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
images:
  - name: refprep
    newName: registry.example.com/refprep # Where you pushed the image.
    newTag: latest
