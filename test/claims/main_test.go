// Package claims_test tests campaigns, claims, results and access on real servers.
package claims_test

import (
	"testing"

	"github.com/dibs/dibs/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
