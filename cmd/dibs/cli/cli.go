// Package cli is the dibs command. Each subcommand is a struct whose fields are its flags, parsed by
// kong, and is in the file named for its command. Commands that call a server use package client.
package cli

import (
	"context"
	"os"
	"os/signal"
	"reflect"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Dev  devCommand  `cmd:"" group:"Try it" help:"Run Postgres, Redis, Temporal and Dibs on this machine."`
	Demo demoCommand `cmd:"" group:"Try it" help:"Play a whole story against a running server."`

	Campaign   campaignCommands   `cmd:"" group:"Use it" help:"Create, change and watch campaigns."`
	Codes      codesCommands      `cmd:"" group:"Use it" help:"Generate, import and export codes."`
	Winners    winnersCommands    `cmd:"" group:"Use it" help:"List and export winners."`
	Draw       drawCommands       `cmd:"" group:"Use it" help:"Check a round's lot, with no key."`
	Coupon     couponCommands     `cmd:"" group:"Use it" help:"Look up, hand out and revoke single coupons."`
	Redemption redemptionCommands `cmd:"" group:"Use it" help:"Look up, confirm, extend and cancel redemptions."`
	Key        keyCommands        `cmd:"" group:"Use it" help:"Create and revoke API keys."`

	Migrate migrateCommand `cmd:"" group:"Run it" help:"Bring the schema and Temporal's search attributes up to date."`
	Serve   serveCommand   `cmd:"" group:"Run it" help:"Run the API and a worker."`
	Worker  workerCommand  `cmd:"" group:"Run it" help:"Run a worker alone."`
	Verify  verifyCommand  `cmd:"" group:"Run it" help:"Check the promises against Postgres and Redis."`
	Version versionCommand `cmd:"" group:"Run it" help:"Print the version."`
}

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, restore the default handling, so that a second one kills a shutdown that hangs.
	context.AfterFunc(ctx, stop)

	parser := kong.Must(new(commands),
		kong.Name("dibs"),
		kong.Description("Dibs gives coupons to exactly the first who ask, and lets each be spent once."),
		kong.PostBuild(prefixEnvVars),
		kong.DefaultEnvars("DIBS"),
		kong.TypeMapper(reflect.TypeFor[int64](), kong.MapperFunc(parseInt)),
		kong.TypeMapper(reflect.TypeFor[int32](), kong.MapperFunc(parseInt)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(terminal{out: os.Stdout, err: os.Stderr}),
	)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		parser.Errorf("%s (see --help)", err)
		return 2
	}
	if err := command.Run(); err != nil {
		parser.Errorf("%s", err)
		return 1
	}
	return 0
}
