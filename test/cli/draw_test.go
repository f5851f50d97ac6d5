package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/test/rig"
)

func TestALotIsSetUpAndCheckedFromTheShell(t *testing.T) {
	t.Parallel()
	node := rig.NewSite(t).Start(t)
	operator, entrant := shellAt(t, node.URL, rig.AdminKey), shellAt(t, node.URL, "")
	require.Contains(t, operator.ok(t, "campaign", "create", "--kind=event", "--name=Lot", "--prefix=LOT", "--partner-code", "--currency=EUR", "--total-limit=1",
		"--draw-seconds=3,600", "--waitlist=1", "--announce-at=2098-01-01", "--valid-until=2099-01-01"), "the first 3,600 s")
	file := filepath.Join(t.TempDir(), "codes.txt")
	require.NoError(t, os.WriteFile(file, []byte("gift-1\ngift-2\n"), 0o600))
	operator.ok(t, "codes", "pool", "add", "1", file)
	require.Regexp(t, `Unused:? +2`, operator.ok(t, "codes", "pool", "show", "1"))
	for i := range 3 {
		require.Contains(t, rig.Settled(func() rig.Answer { return node.Claim(1, fmt.Sprint("u", i)) }).Outcome(), "ENTERED")
	}
	commitment := rig.Expect[client.CampaignState](t, node.Get("/v1/campaigns/1/state"), http.StatusOK).DrawCommitment
	entrant.fails(t, commitment, "draw", "verify", "1", "u0")

	node.Announce(t, 1, 1)
	winner := rig.Expect[client.WinnerPage](t, node.Get("/v1/campaigns/1/winners"), http.StatusOK).Items[0].UserID
	for i := range 3 {
		userID := fmt.Sprint("u", i)
		require.Contains(t, entrant.ok(t, "draw", "verify", "1", userID, "--json", "--commitment", commitment), fmt.Sprint(`"wins": `, userID == winner))
	}
	entrant.fails(t, "does not fit the commitment", "draw", "verify", "1", winner, "--commitment", strings.Repeat("0", 64))
}
