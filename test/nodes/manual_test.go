package nodes_test

import (
	"regexp"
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
