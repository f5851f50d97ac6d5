package testkit_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/internal/testkit"
)

// run returns the first value of the last statement, or "" if it gives none.
func run(t *testing.T, databaseURL, statements string) string {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), statements).ReadAll()
	require.NoError(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func TestFailOverLosesWhatAStoppedStandbyMissed(t *testing.T) {
	t.Parallel()
	pair := testkit.PostgresPair(t, false)
	run(t, pair.URL, "CREATE TABLE notes AS SELECT 'kept' AS note")
	pair.AwaitReplayed(t)
	pair.StopStandby(t)
	run(t, pair.URL, "UPDATE notes SET note = 'lost'")
	pair.FailOver(t)
	require.Equal(t, "kept", run(t, pair.URL, "UPDATE notes SET note = note RETURNING note"))
}

func TestSynchronousPairFailsOverAndBack(t *testing.T) {
	t.Parallel()
	pair := testkit.PostgresPair(t, true)
	run(t, pair.Primary.URL, "CREATE TABLE counts AS SELECT 0 AS count")
	for range 2 {
		require.Equal(t, "sync", run(t, pair.Primary.URL, "SELECT sync_state FROM pg_stat_replication"))
		run(t, pair.Primary.URL, "UPDATE counts SET count = count + 1")
		pair.FailOver(t)
		run(t, pair.URL, "UPDATE counts SET count = count + 1")
		pair.Rejoin(t)
	}
	require.Equal(t, "4", run(t, pair.Primary.URL, "SELECT count FROM counts"))
}

func TestDumpIsRestoredBehindPgBouncer(t *testing.T) {
	t.Parallel()
	database := testkit.Database(t)
	run(t, database, "CREATE TABLE notes AS SELECT 'kept' AS note")
	dump := testkit.Dump(t, database)
	run(t, database, "UPDATE notes SET note = 'lost'")
	testkit.Restore(t, database, dump)
	require.Equal(t, "kept", run(t, testkit.PgBouncer(t, database, testkit.SmallPool).URL, "SELECT note FROM notes"))
}

func TestClusterPromotesTheReplicaOfAKey(t *testing.T) {
	t.Parallel()
	cluster := testkit.RedisClusterWithReplicas(t)
	shard := cluster.ShardOf(t, "key")
	require.NoError(t, connectRedis(t, cluster.Masters[shard].Addr).Incr(t.Context(), "key").Err())
	cluster.FailOver(t, "key")
	require.False(t, cluster.Replicas[shard].Running())
	require.EqualValues(t, 2, connectRedis(t, cluster.Masters[shard].Addr).Incr(t.Context(), "key").Val())
}
