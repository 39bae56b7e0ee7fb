package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// firefox speaks Marionette, Firefox's own WebDriver protocol: each message is its length, a colon and JSON.
type firefox struct {
	t       *testing.T
	conn    net.Conn
	replies *bufio.Reader
}

func openFirefox(t *testing.T) *page {
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		t.Skip("this needs firefox-esr")
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	profile := t.TempDir()
	write(t, profile, "user.js", []byte(`user_pref("marionette.port", 0); user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);`))
	process := exec.CommandContext(ctx, path, "--headless", "--marionette", "--no-remote", "--profile", profile)
	process.Env = []string{"HOME=" + profile}
	// Its children would go on writing to the folder while the test removes it.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	must(t, process.Start())
	t.Cleanup(func() { _ = process.Wait() })

	var port []byte
	for ; len(port) == 0; time.Sleep(50 * time.Millisecond) {
		must(t, ctx.Err())
		port, _ = os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
	}
	conn, err := net.Dial("tcp", "127.0.0.1:"+string(port))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	f := &firefox{t, conn, bufio.NewReader(conn)}
	f.receive() // Its greeting.
	command[any](f, "NewSession", fields{"timeouts": fields{"script": patience.Milliseconds()}})
	return &page{t: t, ctx: ctx, firefox: f}
}

func (f *firefox) receive() []byte {
	var length int
	_, err := fmt.Fscanf(f.replies, "%d:", &length)
	must(f.t, err)
	message := make([]byte, length)
	_, err = io.ReadFull(f.replies, message)
	must(f.t, err)
	return message
}

func command[T any](f *firefox, name string, parameters fields) T {
	f.t.Helper()
	message, err := json.Marshal([]any{0, 1, "WebDriver:" + name, parameters})
	must(f.t, err)
	_, err = fmt.Fprintf(f.conn, "%d:%s", len(message), message)
	must(f.t, err)
	reply := decode[[4]json.RawMessage](f.t, f.receive())
	if failure := string(reply[2]); failure != "null" {
		f.t.Fatalf("%s: %s", message, failure)
	}
	return decode[struct{ Value T }](f.t, reply[3]).Value
}

func TestTheMainPathInFirefox(t *testing.T) {
	p, server := openFirefox(t), startServer(t)
	command[any](p.firefox, "Navigate", fields{"url": server + "/?profile=clip&sample=image,expression"})
	p.settle()
	p.expect("#view-facts", "224 × 224 · cropped")
	p.expect(shapes, "[1, 3, 224, 224]", "[1, 7]", "[1, 7]")

	for _, id := range command[map[string]string](p.firefox, "FindElement", fields{"using": "css selector", "value": "#image"}) {
		command[any](p.firefox, "ElementSendKeys", fields{"id": id, "text": logo(t)})
	}
	p.waitForFile("image", "logo.png")
	p.run(`document.querySelector("#warnings button").click()`)
	p.enter("#expression", "a logo")
	p.settle()
	if corner, middle := p.pixel("#view", 5, 5), p.pixel("#view", 112, 112); corner != [3]int{255, 255, 255} || middle != [3]int{} {
		t.Errorf("over white, the corner is %v and the middle %v", corner, middle)
	}

	// Firefox fills a form again after a reload, which must not differ from the address.
	command[any](p.firefox, "Refresh", fields{})
	p.settle()
	p.expectValues("option-profile", "clip", "option-background", "ffffff", "expression", "a logo")
	p.expect(words, "a</w>", "logo</w>")

	command[any](p.firefox, "Navigate", fields{"url": server + "/docs"})
	p.waitFor("#schema-Options")
}
