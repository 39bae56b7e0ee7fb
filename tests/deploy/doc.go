// Package deploy tests the Dockerfile and the manifests, without a container engine or a cluster.
// It is a module of its own, which keeps Kubernetes and BuildKit out of the server's dependencies.
package deploy
