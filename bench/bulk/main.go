// Command bulk measures how the real dibs binary generates, imports, grants and exports codes, beside a
// bare COPY into the same table, or how quickly it finds things among them.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/bench/stage"
	"github.com/dibs/dibs/coupon"
)

const minCount = 100_000

var grouped = message.NewPrinter(language.English)

// bench is one run, on an installation with one codes campaign.
type bench struct {
	ctx      context.Context
	count    int64
	stage    *stage.Stage
	postgres *pgxpool.Pool
	node     *stage.Node
	campaign int64
	// copied is what the last bare COPY took, if one has run.
	copied time.Duration
}

func main() {
	count := flag.Int64("count", 1_000_000, "how many codes, from 100,000 to 10,000,000")
	lookups := flag.Bool("lookups", false, "time lists and look-ups among that many coupons and history rows, in place of COPY and export")
	if flag.Parse(); *count < minCount || *count > coupon.MaxJobCodes {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	b := &bench{ctx: ctx, count: *count, stage: must.Get(stage.New(ctx, "", false))}
	defer func() { must.Do(b.stage.Close()) }()
	b.postgres = must.Get(pgxpool.New(ctx, b.stage.DatabaseURL))
	defer b.postgres.Close()
	b.node = must.Get(b.stage.Serve(ctx))
	defer func() { b.node.Stop() }()
	b.campaign = b.createCampaign("codes", prefix)

	must.Get(grouped.Printf("\n## %d codes\n\n", b.count))
	fmt.Println("| Step | Time | Per code | Ratio to COPY | Server's peak memory |\n|---|--:|--:|--:|--:|")
	if !*lookups {
		b.loadWithTerms()
		must.Do(b.stage.Verify(ctx))
		b.bareCopy("bare COPY", "code", onlyCode)
		b.load("grant", "grant", b.lines("", func(r row) string { return r.owner }))
	}
	b.load("import", "import", b.lines("", onlyCode))
	b.load("generate", "generate", text(`{"count": %d}`, b.count))
	must.Do(b.stage.Verify(ctx))
	if *lookups {
		b.lookUp()
	} else {
		b.export()
	}
}

func (b *bench) exec(statements string, args ...any) {
	must.Get(b.postgres.Exec(b.ctx, fmt.Sprintf(statements, args...)))
}

func selectOne[Value any](b *bench, query string, args ...any) (value Value) {
	must.Do(b.postgres.QueryRow(b.ctx, fmt.Sprintf(query, args...)).Scan(&value))
	return value
}
