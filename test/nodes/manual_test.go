package nodes_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/rig"
)

func TestTheManualHasEverySetting(t *testing.T) {
	t.Parallel()
	documented := map[string]bool{}
	for _, name := range regexp.MustCompile("`(DIBS_[A-Z_]+)`").FindAllStringSubmatch(string(read(t, "../../docs/configuration.md")), -1) {
		documented[name[1]] = true
	}
	for _, command := range []string{"serve", "worker", "dev"} {
		help, err := rig.Command(t.Context(), nil, command, "--help").Output()
		require.NoError(t, err)
		settings := regexp.MustCompile(`\$(DIBS_\w+)`).FindAllStringSubmatch(string(help), -1)
		require.NotEmpty(t, settings)
		for _, setting := range settings {
			assert.True(t, documented[setting[1]], "docs/configuration.md lacks %s of dibs %s", setting[1], command)
		}
	}
}

var shellBlocks = regexp.MustCompile("(?s)```sh\n(.*?)```")

// The manual gives what a command prints in comments under it.
func TestTheManualsExamplesRunAsWritten(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"carts.md", "fair-events.md"} {
		t.Run(page, func(t *testing.T) { runExamples(t, "../../docs/"+page) })
	}
}

func runExamples(t *testing.T, page string) {
	t.Helper()
	var script, want string
	for _, block := range shellBlocks.FindAllStringSubmatch(string(read(t, page)), -1) {
		script += block[1]
	}
	for line := range strings.Lines(script) {
		if printed, is := strings.CutPrefix(line, "# "); is {
			want += printed
		}
	}
	require.NotEmpty(t, want)
	// On a busy machine, an answer may be the 202 that the example does not wait out.
	rig.TryThrice(t, func() error {
		cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
		cmd.Env = append(os.Environ(), "DIBS_URL="+rig.NewSite(t).Start(t).URL, "DIBS_API_KEY="+rig.AdminKey)
		if got, err := cmd.CombinedOutput(); string(got) != want {
			return fmt.Errorf("the example printed (%w)\n%s", err, got)
		}
		return nil
	})
}
