package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/db/internal/query"
)

const (
	defaultConnections = 16
	connectTimeout     = 3 * time.Second
	// poolerErrorTTL is how long one lost prepared statement counts against the node's health. The statements
	// in between may succeed by luck.
	poolerErrorTTL = time.Minute
)

// sessionSettings run on every new connection. Postgres keeps the plan that it made while a table was
// nearly empty, and a surge fills a table long before autovacuum analyses it again. With sequential
// scans allowed, redemptions on a new installation run at about half the speed. A bitmap scan would
// read and sort a whole list to give one page of it.
// The timeout frees the locks of a node that froze in mid-transaction. With synchronous_commit off, a crash
// would lose commits that had been acknowledged.
const sessionSettings = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET TimeZone = 'UTC';
	SET idle_in_transaction_session_timeout = '30s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

var errPooler = errors.New("a connection pooler does not keep prepared statements: add default_query_exec_mode=cache_describe to DIBS_DATABASE_URL")

// pool is the connections to whichever of the URL's hosts takes writes.
type pool struct {
	*pgxpool.Pool
	// synchronous is true once commits have waited for a standby. It stays so, because a failover manager turns the
	// setting off until a standby rejoins, and a node would learn of that only at its next beat.
	synchronous atomic.Bool
	// server is when the server that was last reached had started, in Unix microseconds.
	server atomic.Int64
	// poolerErrorAt and beatPendingSince are nil while all is well.
	poolerErrorAt, beatPendingSince atomic.Pointer[time.Time]
	// lastCommitted is nil once a beat has checked it.
	lastCommitted  atomic.Pointer[committedRedemption]
	onHoldsExpired atomic.Pointer[func(...*coupon.Redemption)]
	reserveID      atomic.Pointer[ReserveID]
}

func openPool(ctx context.Context, url string) (*pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("names a file that cannot be read: %w", unread)
	} else if err != nil {
		return nil, ErrBadURL
	}
	// pgxpool removes pool_max_conns as it parses, so a second parse is needed to see whether the URL had it.
	if plain, err := pgx.ParseConfig(url); err == nil && plain.RuntimeParams["pool_max_conns"] == "" {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	p := new(pool)
	config.PingTimeout = config.ConnConfig.ConnectTimeout
	// A standby may be behind, so it is not even read.
	config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	config.ConnConfig.OnPgError, config.ConnConfig.OnNotice = p.keepConnection, noteCancelledWait
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// The pool connects without a deadline, so a server that hangs would block one of its connections for ever.
		ctx, cancel := context.WithTimeout(ctx, config.ConnConfig.ConnectTimeout)
		defer cancel()
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		if _, err := conn.Exec(ctx, sessionSettings); err != nil {
			return err
		}
		server, err := p.readServer(ctx, query.New(conn))
		conn.PgConn().CustomData()[firstServer] = server
		return err
	}
	if p.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the Postgres pool: %w", err)
	}
	return p, nil
}

func (p *pool) readServer(ctx context.Context, q *query.Queries) (int64, error) {
	row, err := q.ServerGet(ctx)
	if err != nil {
		return 0, err
	}
	p.synchronous.CompareAndSwap(false, row.Synchronous)
	server := row.StartedAt.UnixMicro()
	// Connections that began with the former server are dead or, behind a pooler, would each fail one read.
	if former := p.server.Swap(server); former != 0 && former != server {
		p.Reset()
	}
	return server, nil
}

// keepConnection sees every error of the server. A server that has turned read-only stays so, and only a
// new connection would look for the host that takes writes.
func (p *pool) keepConnection(_ *pgconn.PgConn, failure *pgconn.PgError) bool {
	if lostStatement(failure) {
		if p.checkPooler() == nil {
			slog.Error(errPooler.Error())
		}
		p.poolerErrorAt.Store(new(time.Now()))
	}
	return failure.SeverityUnlocalized != "FATAL" && failure.Code != readOnlyTransaction
}

func (p *pool) checkPooler() error {
	if at := p.poolerErrorAt.Load(); at != nil && time.Since(*at) < poolerErrorTTL {
		return errPooler
	}
	return nil
}
