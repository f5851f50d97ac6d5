package devstack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
)

// route is a way to install a package into a folder, without root and without
// changing the system.
type route struct {
	name        string
	description string
	tools       []string // any one of them will do
	pkg         func(program) string
	install     func(ctx context.Context, tool, pkg, prefix string) error
}

// routes are in order of preference.
var routes = []route{
	{
		name: "conda", description: "from conda-forge", tools: []string{"micromamba", "mamba", "conda"},
		pkg: func(p program) string { return p.condaPackage }, install: installFromConda,
	},
	{
		name: "debian", description: "from the system's package sources", tools: []string{"apt-get"},
		pkg: func(p program) string { return p.debianPackage }, install: unpackFromDebian,
	},
	{
		name: "go", description: "from source (a few minutes)", tools: []string{"go"},
		pkg: func(p program) string { return p.goPackage }, install: installWithGo,
	},
}

func (r route) tool() (path string, ok bool) {
	for _, tool := range r.tools {
		if path, err := exec.LookPath(tool); err == nil {
			return path, true
		}
	}
	return "", false
}

func (r route) prefix(cache string, p program) string {
	return filepath.Join(cache, p.executable+"-"+r.name)
}

func installFromConda(ctx context.Context, conda, pkg, prefix string) error {
	_, err := runInstaller(installer(ctx, filepath.Dir(prefix), conda,
		"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", pkg))
	return err
}

func installWithGo(ctx context.Context, goTool, pkg, prefix string) error {
	cmd := installer(ctx, filepath.Dir(prefix), goTool, "install", pkg)
	cmd.Env = append(cmd.Environ(), "GOBIN="+filepath.Join(prefix, "bin"), "CGO_ENABLED=0")
	_, err := runInstaller(cmd)
	return err
}

var aptWouldInstall = regexp.MustCompile(`(?m)^Inst (\S+)`)

// unpackFromDebian unpacks a package and the dependencies that the system
// lacks. A true install would need root, and would start a system service.
func unpackFromDebian(ctx context.Context, aptGet, pkg, prefix string) error {
	// Package lists of our own, as the system's may be stale and only root may update them.
	work := filepath.Join(prefix, "apt")
	if err := makeDirs(filepath.Join(work, "lists", "partial"), 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	apt := func(args ...string) (string, error) {
		options := []string{"-o", "Dir::State::Lists=" + filepath.Join(work, "lists"), "-o", "Dir::Cache=" + work}
		return runInstaller(installer(ctx, work, aptGet, append(options, args...)...))
	}
	if _, err := apt("update"); err != nil {
		return err
	}
	plan, err := apt("install", "--simulate", "--reinstall", "--no-install-recommends", pkg)
	if err != nil {
		return err
	}
	download := []string{"download"}
	for _, match := range aptWouldInstall.FindAllStringSubmatch(plan, -1) {
		download = append(download, match[1])
	}
	if _, err := apt(download...); err != nil {
		return err
	}
	for _, archive := range expand(work, "*.deb") {
		if _, err := runInstaller(installer(ctx, work, "dpkg-deb", "--extract", archive, prefix)); err != nil {
			return fmt.Errorf("unpack %s: %w", filepath.Base(archive), err)
		}
	}
	return nil
}

// installer prepares a tool to run in the user's environment, where its proxies
// and mirrors are set, under a umask that lets the Postgres account read the result.
func installer(ctx context.Context, dir, tool string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `umask 022 && exec "$0" "$@"`, tool}, args...)...)
	cmd.Dir = dir
	// Cancelling must end the compilers and downloaders that the tool has started, too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// runInstaller is run for a tool that must not outlive us, or it would still
// be writing where the next start installs afresh.
func runInstaller(cmd *exec.Cmd) (string, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return "", err
	}
	dismiss, err := afterDeath(`kill -9 -"$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		return "", errors.Join(err, cmd.Cancel(), cmd.Wait())
	}
	defer dismiss()
	if err := cmd.Wait(); err != nil {
		return "", fmt.Errorf("%w:\n%s", err, lastLines(output.Bytes()))
	}
	return output.String(), nil
}
