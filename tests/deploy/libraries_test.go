package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
)

// The script is run against stand-ins for every program that could look at or change this machine.
// What is installed is a folder: a file with a version for each library, and one for each format that lacks a decoder.
var standIns = map[string]string{
	"id":   `echo 1000`,
	"sudo": `[ ! -e "$STATE/no-sudo" ] && exec "$@"`,
	"cc":   `printf '#!/bin/sh\nls "$STATE/lacks"\n' >"$2" && chmod +x "$2"`,
	"pkg-config": `case $1 in
		--exists) test -e "$STATE/has/$2" ;;
		--modversion) cat "$STATE/has/$2" ;;
		--atleast-version=*) { echo "${1#*=}"; cat "$STATE/has/$2"; } | sort -C -V ;;
		esac`,
	"apt-cache": `sed 's/$/ - a decoder/' "$STATE/offered"`,
}

// packageManager installs libtiff and the decoders if they are named, and never a newer libheif.
const packageManager = `case "$*" in
	*repoquery* | search*) cat "$STATE/offered"; exit ;;
	*update*) exit ;;
	esac
	echo "$*" >>"$STATE/installed"
	case "$*" in *tiff*) echo 4.5.0 >"$STATE/has/libtiff-4" ;; esac
	case "$*" in *libde265* | *freeworld*) rm -f "$STATE/lacks/HEIC" ;; esac
	case "$*" in *dav1d*) rm -f "$STATE/lacks/AVIF" ;; esac`

type system struct {
	manager, libheif string
	lacks, offered   []string
	noTIFF, noSudo   bool
}

func (s system) runScript(t *testing.T) (output, installed string, failed bool) {
	state := t.TempDir()
	files := map[string]string{
		"has/libjpeg": "2.1.5", "has/libwebp": "1.2.4", "has/libheif": s.libheif,
		"lacks/.keep": "", "installed": "", "bin/" + s.manager: "#!/bin/sh\n" + packageManager,
	}
	for name, body := range standIns {
		files["bin/"+name] = "#!/bin/sh\n" + body
	}
	for _, format := range s.lacks {
		files["lacks/"+format] = ""
	}
	files["offered"] = strings.Join(s.offered, "\n")
	if !s.noTIFF {
		files["has/libtiff-4"] = "4.3.0"
	}
	if s.noSudo {
		files["no-sudo"] = ""
	}
	for name, content := range files {
		must(0, os.MkdirAll(filepath.Join(state, filepath.Dir(name)), 0o700))
		must(0, os.WriteFile(filepath.Join(state, name), []byte(content), 0o700))
	}
	for tool := range strings.FieldsSeq("cat chmod cut env ls mktemp rm sed sort") {
		must(0, os.Symlink(must(exec.LookPath(tool)), filepath.Join(state, "bin", tool)))
	}
	script := exec.CommandContext(t.Context(), filepath.Join(root, "scripts/install-libraries.sh"))
	script.Env = []string{"PATH=" + filepath.Join(state, "bin"), "STATE=" + state}
	printed, err := script.CombinedOutput()
	return string(printed), string(must(os.ReadFile(filepath.Join(state, "installed")))), err != nil
}

func TestInstallScript(t *testing.T) {
	const nothing = `^$`
	plugins := []string{"libheif-plugin-libde265", "libheif-plugin-dav1d"}
	both, heic := []string{"HEIC", "AVIF"}, []string{"HEIC"}
	tests := map[string]struct {
		system
		installs, says string
		fails, warns   bool
	}{
		"all is there":               {system: system{manager: "apt-get", libheif: "1.12.0"}, installs: nothing, says: nothing},
		"Debian without libtiff":     {system: system{manager: "apt-get", libheif: "1.15.1", noTIFF: true}, installs: "libtiff-dev", says: "headers of libtiff"},
		"headers without plug-ins":   {system: system{manager: "apt-get", libheif: "1.17.6", lacks: both, offered: plugins}, installs: "libde265 .*dav1d", says: "decoder for HEIC"},
		"plug-ins, but no sudo":      {system: system{manager: "apt-get", libheif: "1.17.6", lacks: both, offered: plugins, noSudo: true}, installs: nothing, says: "refuse AVIF .* dav1d", warns: true},
		"libtiff, but no sudo":       {system: system{manager: "apt-get", libheif: "1.17.6", noTIFF: true, noSudo: true}, installs: nothing, says: "until you install:\n  the headers of libtiff", fails: true},
		"libheif is too old":         {system: system{manager: "apt-get", libheif: "1.6.1"}, installs: "libheif-dev", says: `libheif 1\.12 or later \(this is 1\.6\.1\)\n.*container`, fails: true},
		"Fedora without RPM Fusion":  {system: system{manager: "dnf", libheif: "1.19.8", lacks: heic}, installs: nothing, says: "refuse HEIC .* RPM Fusion", warns: true},
		"Fedora with RPM Fusion":     {system: system{manager: "dnf", libheif: "1.19.8", lacks: heic, offered: []string{"libheif-freeworld"}}, installs: "libheif-freeworld"},
		"Alpine":                     {system: system{manager: "apk", libheif: "1.19.8", noTIFF: true}, installs: "linux-headers .* tiff-dev"},
		"Arch":                       {system: system{manager: "pacman", libheif: "1.20.2", lacks: both}, installs: "libde265 dav1d"},
		"macOS":                      {system: system{manager: "brew", libheif: "1.20.2", noTIFF: true, noSudo: true}, installs: "libtiff"},
		"an unknown package manager": {system: system{manager: "other", libheif: "1.20.2", noTIFF: true}, installs: nothing, says: "no package manager", fails: true},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			output, installed, failed := tt.runScript(t)
			if failed != tt.fails || strings.Contains(output, "will refuse") != tt.warns || !regexp.MustCompile(tt.says).MatchString(output) {
				t.Errorf("failed is %t, and it said:\n%s", failed, output)
			}
			if !regexp.MustCompile(tt.installs).MatchString(installed) {
				t.Errorf("it installed %q, want %s", installed, tt.installs)
			}
		})
	}
}

// Each library that the code names must be checked by the script and be in the image.
func TestScriptAndImageHaveEveryLinkedLibrary(t *testing.T) {
	packages := map[string]string{
		"libjpeg": "libjpeg62-turbo", "libwebp": "libwebp7", "libtiff-4": "libtiff6",
		"libheif": "libheif1 libheif-plugin-dav1d libheif-plugin-libde265",
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-C", root, "-deps", "-f", `{{join .CgoPkgConfig " "}}`, "./cmd/api")
	linked := strings.Fields(string(must(list.Output())))
	if len(linked) == 0 {
		t.Fatal("go list names no library")
	}
	checked := regexp.MustCompile(`(?m)^libraries=.*`).Find(read("scripts/install-libraries.sh"))
	_, final := parseDockerfile(t)
	installs := strings.Join(only[*instructions.RunCommand](t, final).CmdLine, " ")
	for _, library := range linked {
		if !strings.Contains(string(checked), library) {
			t.Errorf("the script does not check for %s", library)
		}
		if packages[library] == "" || !strings.Contains(installs, packages[library]) {
			t.Errorf("the image lacks %s", library)
		}
	}
}
