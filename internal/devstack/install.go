package devstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// installedMarker is written last. Conda's prefixes cannot be renamed into
// place, so this is how a whole one is told from an interrupted one.
const installedMarker = ".installed"

// provide sees to it that the programs are there, with one error for all that are not.
func provide(ctx context.Context, out io.Writer, programs ...program) error {
	var all missingError
	for _, p := range programs {
		_, err := p.findOrInstall(ctx, out)
		if missing, ok := errors.AsType[*missingError](err); ok {
			all.programs = append(all.programs, missing.programs...)
			all.failures = append(all.failures, missing.failures...)
		} else if err != nil {
			return err
		}
	}
	if len(all.programs) > 0 {
		return &all
	}
	return nil
}

// findOrInstall gives at least one usable copy, or an error.
func (p program) findOrInstall(ctx context.Context, out io.Writer) ([]binary, error) {
	if found, err := p.find(ctx); len(found) > 0 || err != nil {
		return found, err
	}
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	if err := makeDirs(cache, 0o755); err != nil {
		return nil, fmt.Errorf("create a cache for %s (DIBS_CACHE_DIR moves it): %w", p.name, err)
	}
	// Test binaries start together: one installs, and the others wait and find it done.
	lockFile := filepath.Join(cache, "install.lock")
	lock, err := tryLock(lockFile)
	if errors.Is(err, errLocked) {
		say(out, "Waiting for another install into "+cache+" to finish.")
		lock, err = awaitLock(ctx, lockFile)
	}
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	defer unlock(lock)
	if found, err := p.find(ctx); len(found) > 0 || err != nil {
		return found, err
	}
	return p.install(ctx, out, cache)
}

func (p program) install(ctx context.Context, out io.Writer, cache string) ([]binary, error) {
	missing := &missingError{programs: []program{p}}
	for _, route := range routes {
		tool, ok := route.tool()
		if !ok || route.pkg(p) == "" {
			continue
		}
		prefix := route.prefix(cache, p)
		say(out, fmt.Sprintf("No %s %s or later found. Installing %s %s into %s, this once.",
			p.name, p.oldest, route.pkg(p), route.description, prefix))
		err := os.RemoveAll(prefix)
		if err == nil {
			err = route.install(ctx, tool, route.pkg(p), prefix)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(prefix, installedMarker), nil, 0o644)
		}
		if found, err := p.find(ctx); len(found) > 0 || err != nil {
			return found, err
		}
		if err == nil {
			err = fmt.Errorf("what is now in %s is too old, or cannot be run by its user", prefix)
		}
		missing.failures = append(missing.failures, fmt.Errorf("installing %s %s failed: %w", route.pkg(p), route.description, err))
	}
	return nil, missing
}

// missingError tells the user what to install.
type missingError struct {
	programs []program
	failures []error
}

func (e *missingError) Error() string {
	lines := []string{"some servers are missing and could not be installed. Put these on PATH:"}
	for _, p := range e.programs {
		lines = append(lines, fmt.Sprintf("  %s, with %s %s or later", p.executable, p.name, p.oldest))
	}
	lines = append(lines, "or install micromamba, and the next start fetches them from conda-forge")
	for _, failure := range e.failures {
		lines = append(lines, failure.Error())
	}
	return strings.Join(lines, "\n")
}
