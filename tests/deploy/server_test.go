package deploy

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/moby/buildkit/frontend/dockerfile/instructions"

	"github.com/refprep/refprep/tests/launch"
)

// settings returns each variable that --help lists, with its value in the pod.
func settings(t *testing.T) map[string]string {
	values := map[string]string{}
	help := string(must(launch.Command(t.Context(), "--help").Output()))
	for _, flag := range regexp.MustCompile(`(?s)--[a-z-]+=(\S+).*?\$(REFPREP_\w+)`).FindAllStringSubmatch(help, -1) {
		values[flag[2]] = flag[1]
	}
	_, container := deployment(t)
	for _, variable := range container.Env {
		if _, known := values[variable.Name]; !known {
			t.Errorf("the server does not read %s", variable.Name)
		}
		values[variable.Name] = variable.Value
	}
	return values
}

// startServer runs the server with the pod's variables, on loopback ports.
func startServer(t *testing.T, flags ...string) (process *os.Process, url string) {
	settings := append([]string{"--listen=127.0.0.1:0", "--metrics-listen=127.0.0.1:0"}, flags...)
	_, container := deployment(t)
	for _, variable := range container.Env {
		settings = append(settings, variable.Name+"="+variable.Value)
	}
	server := launch.Serve(t, settings...)
	return server.Process, server.URL
}

func TestMemoryLimitFitsTheBudget(t *testing.T) {
	_, container := deployment(t)
	budget := int64(must(humanize.ParseBytes(settings(t)["REFPREP_MAX_MEMORY"])))
	if limit := container.Resources.Limits.Memory(); limit.Value() < budget*3/2 {
		t.Errorf("the limit of %v is under 1.5 times the budget of %d bytes", limit, budget)
	}
}

func TestGracePeriodFitsTheDrain(t *testing.T) {
	d, _ := deployment(t)
	values := settings(t)
	var drain time.Duration
	for _, name := range []string{"DRAIN_DELAY", "QUEUE_TIMEOUT", "DEADLINE", "IO_TIMEOUT"} {
		drain += must(time.ParseDuration(values["REFPREP_"+name]))
	}
	if grace := time.Duration(*d.Spec.Template.Spec.TerminationGracePeriodSeconds) * time.Second; grace <= drain {
		t.Errorf("the pod is killed after %v, and draining can take %v", grace, drain)
	}
}

func TestProbesFollowTheServer(t *testing.T) {
	_, container := deployment(t)
	_, image := parseDockerfile(t)
	process, url := startServer(t)
	passes := func(path string) bool {
		reply, err := http.Get(url + path)
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}
	healthy := func() bool {
		check := launch.Command(t.Context(), only[*instructions.HealthCheckCommand](t, image).Health.Test[2:]...)
		check.Env = []string{"REFPREP_LISTEN=" + strings.TrimPrefix(url, "http://")}
		return check.Run() == nil
	}
	ready, live := container.ReadinessProbe.HTTPGet.Path, container.LivenessProbe.HTTPGet.Path
	if !passes(ready) || !passes(live) || !healthy() {
		t.Fatal("a probe fails on a running server")
	}
	if err := process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	for passes(ready) {
		time.Sleep(200 * time.Millisecond)
	}
	if !passes(live) {
		t.Error("a draining server must be live and not ready")
	}
	if err := process.Kill(); err != nil {
		t.Fatal(err)
	}
	if healthy() {
		t.Error("the health check passes with no server")
	}
}
