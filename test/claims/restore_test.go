package claims_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/testkit"
	"github.com/dibs/dibs/test/rig"
)

// verify runs the command, and returns its exit status and all that it printed.
func verify(t *testing.T, site *rig.Site, args ...string) (int, string) {
	t.Helper()
	command := rig.Command(t.Context(), site.Env(), append([]string{"verify"}, args...)...)
	output, err := command.CombinedOutput()
	require.NotNil(t, command.ProcessState, err)
	return command.ProcessState.ExitCode(), string(output)
}

// backUp copies the site's database, which no node may be using, and returns the copy's URL.
func backUp(t *testing.T, site *rig.Site) string {
	t.Helper()
	backup := testkit.Database(t)
	nameIn := func(databaseURL string) string {
		parsed, err := url.Parse(databaseURL)
		require.NoError(t, err)
		return parsed.Path[1:]
	}
	conn, err := pgx.Connect(t.Context(), testkit.Database(t))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	for _, statement := range []string{"DROP DATABASE " + nameIn(backup), "CREATE DATABASE " + nameIn(backup) + " TEMPLATE " + nameIn(site.Stores.DatabaseURL)} {
		// Postgres refuses the copy until the stopped node's connections have ended.
		rig.Retry(t, statement+" succeeds", func() error {
			_, err := conn.Exec(t.Context(), statement)
			return err
		})
	}
	return backup
}

func TestRepairAfterRestoringAnOlderDatabase(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t)
	node := site.StartAPI(t)
	dropID, raisedID, eventID := node.Create(t, rig.Campaign(drop, 10)).ID, node.Create(t, rig.Campaign(drop, 2)).ID, node.Create(t, rig.Campaign(event, 1)).ID
	queueUp(t, node.Caller, dropID, 1, 4)
	queueUp(t, node.Caller, raisedID, 1, 2)
	queueUp(t, node.Caller, eventID, 1, 3)
	node.Stop()
	backup := backUp(t, site)

	node = site.StartAPI(t)
	queueUp(t, node.Caller, dropID, 5, 10)
	edit(t, node.Caller, dropID, `{"status": "PAUSED"}`)
	edit(t, node.Caller, raisedID, `{"totalLimit": 5}`)
	queueUp(t, node.Caller, raisedID, 3, 5)
	lostID := node.Create(t, rig.Campaign(drop, 3)).ID
	queueUp(t, node.Caller, lostID, 1, 3)
	node.Stop()

	site.Stores.DatabaseURL = backup
	status, output := verify(t, site)
	require.Equal(t, 1, status)
	require.Contains(t, output, fmt.Sprintf("campaign %d round 1: Redis has given 10 places, 0 of them still journaled, and Postgres has 4", dropID))
	require.Contains(t, output, fmt.Sprintf("campaign %d: Redis has it, and Postgres does not", lostID))
	status, output = verify(t, site, "--repair")
	require.Equal(t, "Every promise holds.\n", output)
	require.Zero(t, status)

	restored := site.StartAPI(t).Caller
	require.Len(t, winnersOf(t, restored, dropID), 10, "those who were told of a win have it again")
	require.Equal(t, map[string]int{"in": 10, "409 sold_out": 20}, rush(dropID, 1, 30, restored))
	edit(t, restored, raisedID, `{"totalLimit": 5}`)
	require.Equal(t, map[string]int{"in": 3, "409 sold_out": 17}, rush(raisedID, 11, 30, restored))
	require.Equal(t, client.CampaignStats{Entries: 3, Issued: 1}, restored.Stats(t, eventID), "a round on which both agree keeps its entrants")
	require.Greater(t, restored.Create(t, rig.Campaign(drop, 3)).ID, lostID)
	site.RequirePromisesHold(t)
}
