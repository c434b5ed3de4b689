apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../cpu]
images:
  - {name: registry.example.org/hasoc, newTag: gpu}
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: hasoc}
      spec:
        template:
          spec:
            containers:
              - name: worker
                env: [{name: HASOC_DEVICE, value: cuda}]
                resources:
                  requests: {memory: 4Gi}
                  limits: {memory: 4Gi, nvidia.com/gpu: 1}
