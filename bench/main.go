// Command bench measures the real dibs binary beside small baselines in the same run, all on
// loopback. docs/performance.md explains each figure.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/dibs/dibs/bench/must"
)

type options struct {
	Parts    []string      `arg:"" optional:"" enum:"${parts}" help:"What to measure: ${parts}. By default, the first four."`
	Rounds   int           `default:"15" help:"How many alternating rounds a median is taken of."`
	Each     time.Duration `default:"1s" help:"How long one contender runs in one round, in whole seconds. Slow work gets longer and fewer rounds."`
	Minutes  int           `default:"10" help:"How long the owner's load lasts. The steady checkout lasts half as long."`
	Pairs    int           `default:"1000" help:"How many holds a second the steady checkout makes."`
	Entrants int           `default:"1000000" help:"How many entrants persist-entries moves, and a lot gets at least."`
	Against  []string      `type:"existingfile" placeholder:"DIBS" help:"Run each of Dibs's rows on this other build too, in turn and on stores of its own."`
	Temporal string        `default:"dev" enum:"dev,postgres" help:"Temporal's dev server, or the compose file's server on Postgres, which is built on first use."`
	Chart    string        `type:"path" placeholder:"FILE" help:"Draw the ratios as an SVG."`
	Profiles string        `type:"existingdir" placeholder:"DIR" help:"Keep a CPU profile of the server for each row."`
}

const partNames = "claims,reads,participants,redemptions,checkout,carts,lot,steady,expiry,catch-up,owner,connections,cold,persist,overload"

var parts = map[string]func(*bench){
	"claims": (*bench).claims, "reads": (*bench).reads, "participants": (*bench).participants, "redemptions": (*bench).redemptions,
	"checkout": (*bench).checkout, "carts": (*bench).carts, "lot": (*bench).lot,
	"steady": (*bench).steady, "expiry": (*bench).expiry, "catch-up": (*bench).catchUp,
	"owner": (*bench).owner, "connections": (*bench).connections, "cold": (*bench).cold,
	"persist": (*bench).persist, "overload": (*bench).overload,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if os.Getenv(asBaselines) != "" {
		serveBaselines(ctx)
		return
	}
	var chosen options
	kong.Parse(&chosen, kong.Name("bench"), kong.Vars{"parts": partNames})
	if len(chosen.Parts) == 0 {
		chosen.Parts = []string{"claims", "reads", "participants", "redemptions", "checkout"}
	}

	b := newBench(ctx, chosen, "")
	defer b.close()
	b.startOtherBuilds()
	for _, name := range chosen.Parts {
		fmt.Printf("\n## %s\n\n", name)
		b.run(parts[name])
	}
	must.Do(b.stage.Verify(ctx))
	fmt.Println("\ndibs verify: every promise holds.")
	if chosen.Chart != "" {
		must.Do(drawChart(chosen.Chart, b.ratios))
	}
}
