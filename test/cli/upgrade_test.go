package cli_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"github.com/dibs/dibs/db"
	"github.com/dibs/dibs/internal/coupon"
	"github.com/dibs/dibs/internal/testkit"
)

const migrationsDir = "../../db/migrations"

// Each migration has a fixture of the same name in testdata/schema, which adds rows as a Dibs of
// that version would. A database at a version has those of every version up to it.
func TestADatabaseOfEachSchemaVersionMigratesToTheNewest(t *testing.T) {
	t.Parallel()
	migrations, err := filepath.Glob(migrationsDir + "/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, migrations)
	for i, migration := range migrations {
		t.Run(filepath.Base(migration), func(t *testing.T) {
			ctx, url := t.Context(), testkit.Database(t)
			old, err := sql.Open("pgx", url)
			require.NoError(t, err)
			defer old.Close()
			fill(t, old, migrations[:i+1])
			before := rowCounts(t, old)

			store, err := db.Open(ctx, url)
			require.NoError(t, err)
			defer store.Close()
			if i < len(migrations)-1 {
				require.ErrorContains(t, store.CheckSchema(ctx), "dibs migrate")
			}
			require.NoError(t, store.Migrate(ctx))
			require.NoError(t, store.CheckSchema(ctx))
			require.Subset(t, rowCounts(t, old), before)
			requireUsable(t, store)
		})
	}
}

func fill(t *testing.T, database *sql.DB, migrations []string) {
	migrator, err := goose.NewProvider(goose.DialectPostgres, database, os.DirFS(migrationsDir))
	require.NoError(t, err)
	for _, migration := range migrations {
		_, err := migrator.UpByOne(t.Context())
		require.NoError(t, err)
		fixture, err := os.ReadFile(filepath.Join("testdata/schema", filepath.Base(migration)))
		require.NoError(t, err, "every migration needs a fixture")
		_, err = database.ExecContext(t.Context(), string(fixture))
		require.NoError(t, err, migration)
	}
}

func rowCounts(t *testing.T, database *sql.DB) map[string]int {
	tables, err := database.QueryContext(t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> $1`, goose.DefaultTablename)
	require.NoError(t, err)
	defer tables.Close()
	counts := map[string]int{}
	for tables.Next() {
		var table string
		var count int
		require.NoError(t, tables.Scan(&table))
		require.NoError(t, database.QueryRowContext(t.Context(), fmt.Sprintf("SELECT count(*) FROM %q", table)).Scan(&count))
		counts[table] = count
	}
	require.NoError(t, tables.Err())
	return counts
}

// requireUsable reads and changes what the first fixture wrote, with today's queries.
func requireUsable(t *testing.T, store *db.Store) {
	ctx, firstPage := t.Context(), coupon.PageRequest{Size: 10}
	winners, err := store.Winners(ctx, coupon.RoundID{Campaign: 1, Number: 1}, firstPage)
	require.NoError(t, err)
	require.Len(t, winners.Items, 2)
	order, err := store.Redemption(ctx, "0b9d6c1e-52a7-4f38-9c44-7e1a2d8f6b03")
	require.NoError(t, err)
	require.Equal(t, "LUNCHUSED", order.Lines[0].Code)
	history, err := store.History(ctx, db.HistoryFilter{Code: "LUNCHUSED"}, firstPage)
	require.NoError(t, err)
	require.Len(t, history.Items, 2)
	_, err = store.RevokeCoupon(ctx, "LUNCHFREE")
	require.NoError(t, err)

	findings, err := store.Verify(ctx)
	require.NoError(t, err)
	require.Empty(t, findings)
}
