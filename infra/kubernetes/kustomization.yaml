apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [workers.yaml]
images:
  # Name the image as you pushed it.
  - {name: textspot, newName: registry.example.org/textspot, newTag: "0.1.0"}
