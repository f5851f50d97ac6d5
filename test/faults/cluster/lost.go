package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/devstack"
	"github.com/dibs/dibs/test/faults/history"
)

// fact is something that a server has committed, and that a client may have been told.
type fact struct {
	Kind string
	// ID is that of a campaign, a job or a history record.
	ID                      int64
	Order, Code, Redemption string
	// State differs after a change.
	State string
}

// factsQuery reads only the recent rows of the large tables.
const factsQuery = `
SELECT 'campaign', id, '', coalesce(code, ''), '', '' FROM coupon_campaign
UNION ALL SELECT 'edit', id, '', '', '', updated_at::text FROM coupon_campaign
UNION ALL SELECT 'limit', campaign_id, '', '', '', concat_ws(' ', number, winner_limit) FROM campaign_round
UNION ALL SELECT 'announcement', campaign_id, '', '', '', concat_ws(' ', number, closes_at, announce_at) FROM campaign_round
UNION ALL SELECT 'win', campaign_id, '', code, '', '' FROM coupon WHERE round IS NOT NULL AND wins_left IS NULL AND created_at > @since
UNION ALL SELECT 'redemption', 0, order_id, '', id, concat_ws(' ', version, status, delivery) FROM redemption
UNION ALL SELECT 'record', id, coalesce(order_id, ''), code, '', status FROM coupon_usage_history WHERE created_at > @since
UNION ALL SELECT 'job', id, '', '', '', '' FROM job`

// recent is longer than any standby is held back, and than any transaction lasts.
const recent = time.Minute

// Failover is one to an asynchronous standby, whose losses can be read until Rejoin.
type Failover struct {
	// LastKept is the time of the standby's last commit, and Died when the primary was dead.
	LastKept, Died time.Time

	postgres *Postgres
	kept     []fact
}

// FailOverAndNote is FailOver, and notes what the standby has before any node can write to it.
func (p *Postgres) FailOverAndNote(t testing.TB) *Failover {
	t.Helper()
	p.harmLinks(p.Standby, Harm{Loss: 1})
	require.NoError(t, p.Primary.Kill())
	f := &Failover{postgres: p, Died: time.Now()}
	p.Promote(t)
	f.LastKept, f.kept = lastCommit(t, p.Standby), f.facts(t, p.Standby)
	p.harmLinks(p.Standby, Harm{})
	return f
}

// Lost starts the former primary out of the nodes' reach, and compares it with what the standby had. It
// reports false if the standby had every commit.
func (f *Failover) Lost(t testing.TB) (lost history.Lost, some bool) {
	t.Helper()
	former := f.postgres.Primary
	f.postgres.harmLinks(former, Harm{Loss: 1})
	require.NoError(t, former.Restart(t.Context()))
	if lastCommit(t, former).Equal(f.LastKept) {
		return lost, false
	}
	kept := make(map[fact]bool, len(f.kept))
	for _, fact := range f.kept {
		kept[fact] = true
	}
	for _, fact := range f.facts(t, former) {
		if !kept[fact] {
			fact.addTo(&lost)
		}
	}
	return lost, true
}

func (f fact) addTo(lost *history.Lost) {
	switch f.Kind {
	case "campaign":
		lost.Created, lost.SharedCodes = append(lost.Created, f.ID), appendText(lost.SharedCodes, f.Code)
	case "edit":
		lost.Edited = append(lost.Edited, f.ID)
	case "limit":
		lost.Raised = append(lost.Raised, f.ID)
	case "announcement":
		lost.Announced = append(lost.Announced, f.ID)
	case "win":
		lost.Wins = append(lost.Wins, history.Win{Campaign: f.ID, Code: f.Code})
	case "redemption":
		lost.Orders, lost.Redemptions = appendText(lost.Orders, f.Order), append(lost.Redemptions, f.Redemption)
	case "record":
		if lost.Orders = appendText(lost.Orders, f.Order); f.State == "SUCCESS" {
			lost.Codes = appendText(lost.Codes, f.Code)
		}
	case "job":
		lost.Jobs = append(lost.Jobs, f.ID)
	}
}

func appendText(texts []string, text string) []string {
	if text == "" || slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}

// Missing returns those of the codes that the promoted server lacks.
func (f *Failover) Missing(t testing.TB, codes []string) []string {
	t.Helper()
	missing, err := query(t.Context(), f.postgres.Standby, pgx.RowTo[string],
		"SELECT wanted FROM unnest(@codes::text[]) wanted WHERE NOT EXISTS (SELECT FROM coupon WHERE code = wanted)", pgx.NamedArgs{"codes": codes})
	require.NoError(t, err)
	return missing
}

func (f *Failover) facts(t testing.TB, server *devstack.Server) []fact {
	t.Helper()
	facts, err := query(t.Context(), server, pgx.RowToStructByPos[fact], factsQuery, pgx.NamedArgs{"since": f.Died.Add(-recent)})
	require.NoError(t, err)
	return facts
}

// lastCommit returns the time of the last commit that a server replayed, as a standby or after a crash.
func lastCommit(t testing.TB, server *devstack.Server) time.Time {
	t.Helper()
	times, err := query(t.Context(), server, pgx.RowTo[time.Time], "SELECT coalesce(pg_last_xact_replay_timestamp(), pg_postmaster_start_time())", nil)
	require.NoError(t, err)
	return times[0]
}
