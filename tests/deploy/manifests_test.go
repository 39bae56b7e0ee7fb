package deploy

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// decode is as strict as an API server: an unknown, repeated or wrongly cased field fails.
func decode[T any](t *testing.T, file string, want schema.GroupVersionKind) *T {
	t.Helper()
	text, object := must(yaml.YAMLToJSONStrict(read("deploy/"+file))), new(T)
	if faults, err := json.UnmarshalStrict(text, object); err != nil || len(faults) > 0 {
		t.Fatalf("%s: %v %v", file, err, faults)
	}
	if got := any(object).(interface {
		GroupVersionKind() schema.GroupVersionKind
	}).GroupVersionKind(); got != want {
		t.Fatalf("%s is a %v, want %v", file, got, want)
	}
	return object
}

func deployment(t *testing.T) (*appsv1.Deployment, corev1.Container) {
	d := decode[appsv1.Deployment](t, "deployment.yaml", appsv1.SchemeGroupVersion.WithKind("Deployment"))
	return d, d.Spec.Template.Spec.Containers[0]
}

func service(t *testing.T) *corev1.Service {
	return decode[corev1.Service](t, "service.yaml", corev1.SchemeGroupVersion.WithKind("Service"))
}

func autoscaler(t *testing.T) *autoscalingv2.HorizontalPodAutoscaler {
	return decode[autoscalingv2.HorizontalPodAutoscaler](t, "autoscaler.yaml", autoscalingv2.SchemeGroupVersion.WithKind("HorizontalPodAutoscaler"))
}

func disruptionBudget(t *testing.T) *policyv1.PodDisruptionBudget {
	return decode[policyv1.PodDisruptionBudget](t, "disruption-budget.yaml", policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"))
}

func TestSelectorsFindThePods(t *testing.T) {
	d, _ := deployment(t)
	for name, selector := range map[string]*metav1.LabelSelector{
		"deployment":        d.Spec.Selector,
		"spread":            d.Spec.Template.Spec.TopologySpreadConstraints[0].LabelSelector,
		"service":           {MatchLabels: service(t).Spec.Selector},
		"disruption budget": disruptionBudget(t).Spec.Selector,
	} {
		if s := must(metav1.LabelSelectorAsSelector(selector)); s.Empty() || !s.Matches(labels.Set(d.Spec.Template.Labels)) {
			t.Errorf("the %s selects %q, and the pods have %v", name, s, d.Spec.Template.Labels)
		}
	}
}

func TestAutoscalerOwnsTheReplicas(t *testing.T) {
	d, container := deployment(t)
	scaler := autoscaler(t).Spec
	if want := (autoscalingv2.CrossVersionObjectReference{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name}); scaler.ScaleTargetRef != want {
		t.Errorf("the autoscaler scales %v, want %v", scaler.ScaleTargetRef, want)
	}
	if d.Spec.Replicas != nil {
		t.Error("the deployment sets replicas too")
	}
	if _, ok := container.Resources.Requests[scaler.Metrics[0].Resource.Name]; !ok {
		t.Error("utilisation is a share of a request, and the container makes none")
	}
	if lost := disruptionBudget(t).Spec.MaxUnavailable.IntVal; lost < 1 || lost >= *scaler.MinReplicas {
		t.Errorf("%d of %d replicas may be evicted, want some and not all", lost, *scaler.MinReplicas)
	}
}

func TestPortsAgree(t *testing.T) {
	d, container := deployment(t)
	_, image := parseDockerfile(t)
	port := container.Ports[0]
	number := strconv.Itoa(int(port.ContainerPort))
	for name, c := range map[string]struct{ got, want string }{
		"ENV":        {only[*instructions.EnvCommand](t, image).Env[0].String(), "REFPREP_LISTEN=0.0.0.0:" + number},
		"EXPOSE":     {only[*instructions.ExposeCommand](t, image).Ports[0], number},
		"Prometheus": {d.Spec.Template.Annotations["prometheus.io/port"], strconv.Itoa(int(container.Ports[1].ContainerPort))},
		"metrics":    {settings(t)["REFPREP_METRICS_LISTEN"], "0.0.0.0:" + d.Spec.Template.Annotations["prometheus.io/port"]},
		"service":    {service(t).Spec.Ports[0].TargetPort.String(), port.Name},
		"readiness":  {container.ReadinessProbe.HTTPGet.Port.String(), port.Name},
		"liveness":   {container.LivenessProbe.HTTPGet.Port.String(), port.Name},
	} {
		if c.got != c.want {
			t.Errorf("%s has %s, want %s", name, c.got, c.want)
		}
	}
}

func TestPodIsRestricted(t *testing.T) {
	d, container := deployment(t)
	_, image := parseDockerfile(t)
	pod, own := d.Spec.Template.Spec.SecurityContext, container.SecurityContext
	if got, want := only[*instructions.UserCommand](t, image).User, fmt.Sprintf("%d:%d", *pod.RunAsUser, *pod.RunAsGroup); got != want {
		t.Errorf("the image's user is %s, and the pod's %s", got, want)
	}
	for rule, holds := range map[string]bool{
		"non-root":              *pod.RunAsNonRoot && *pod.RunAsUser != 0,
		"seccomp":               pod.SeccompProfile.Type == corev1.SeccompProfileTypeRuntimeDefault,
		"read-only file system": *own.ReadOnlyRootFilesystem,
		"no escalation":         !*own.AllowPrivilegeEscalation,
		"no capabilities":       slices.Contains(own.Capabilities.Drop, "ALL") && len(own.Capabilities.Add) == 0,
	} {
		if !holds {
			t.Errorf("the pod breaks the rule: %s", rule)
		}
	}
}

func TestKustomizationHasTheManifestsAndImage(t *testing.T) {
	type kustomization struct {
		metav1.TypeMeta `json:",inline"`
		Resources       []string            `json:"resources"`
		Images          []map[string]string `json:"images"`
	}
	k := decode[kustomization](t, "kustomization.yaml", schema.FromAPIVersionAndKind("kustomize.config.k8s.io/v1beta1", "Kustomization"))
	if want := []string{"deployment.yaml", "service.yaml", "autoscaler.yaml", "disruption-budget.yaml"}; !slices.Equal(k.Resources, want) {
		t.Errorf("it lists %v, and these tests cover %v", k.Resources, want)
	}
	if _, container := deployment(t); k.Images[0]["name"] != container.Image {
		t.Errorf("it replaces the image %s, and the container runs %s", k.Images[0]["name"], container.Image)
	}
}
