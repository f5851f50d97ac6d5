package codes_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/test/rig"
)

// twoChunks is a count at which a job stores its codes in two transactions.
const (
	oneChunk  = 10_000
	twoChunks = oneChunk + 500
)

// fitBrakes lets tests stop a job halfway on a machine of any speed: a later chunk that passes
// the middle waits, written but not committed, for an advisory lock on its campaign's id.
func fitBrakes(t *testing.T, site *rig.Site) {
	_, err := site.Postgres.Exec(t.Context(), `
		CREATE FUNCTION brake() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(NEW.campaign_id); RETURN NEW; END';
		CREATE TRIGGER brake BEFORE UPDATE ON job FOR EACH ROW
		WHEN (OLD.done > 0 AND NEW.done > OLD.done AND NEW.done * 2 > NEW.total) EXECUTE FUNCTION brake()`)
	require.NoError(t, err)
}

// brake holds up the jobs of one campaign.
type brake struct {
	desk
	holder *pgx.Conn
}

func (d desk) brake(site *rig.Site) brake {
	holder, err := pgx.Connect(d.t.Context(), site.Stores.DatabaseURL)
	require.NoError(d.t, err)
	b := brake{d, holder}
	d.t.Cleanup(b.release)
	_, err = holder.Exec(d.t.Context(), "SELECT pg_advisory_lock($1)", d.campaign.ID)
	require.NoError(d.t, err)
	return b
}

func (b brake) release() { require.NoError(b.t, b.holder.Close(context.Background())) }

const heldUp = " FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"

func (b brake) awaitJob() {
	rig.Await(b.t, "the job is halfway", func() (waiting bool) {
		require.NoError(b.t, b.holder.QueryRow(b.t.Context(), "SELECT count(*) > 0"+heldUp).Scan(&waiting))
		return waiting
	})
}

// letThrough fails the chunk that waits, for as long as a request needs the job's lock.
func (b brake) letThrough(request func() rig.Answer) rig.Answer {
	answered := make(chan rig.Answer, 1)
	go func() { answered <- request() }()
	rig.Await(b.t, "the request is answered", func() bool {
		_, err := b.holder.Exec(b.t.Context(), "SELECT pg_cancel_backend(pid)"+heldUp)
		require.NoError(b.t, err)
		return len(answered) > 0
	})
	return <-answered
}
