package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	temporal "go.temporal.io/sdk/client"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/bench/stage"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/internal/devstack"
)

// bench is one run: an installation, its node, and the ratios found so far.
type bench struct {
	options
	ctx    context.Context
	stage  *stage.Stage
	node   *stage.Node
	others []*otherBuild
	// handOver is set in another build's run, whose races the main run carries out.
	handOver func([]*contender) bool
	api      *client.ClientWithResponses
	postgres *pgxpool.Pool
	temporal temporal.Client
	ratios   []ratio
	serial   int64
}

// newBench measures the checkout's own build if binary is "".
func newBench(ctx context.Context, chosen options, binary string) *bench {
	b := &bench{options: chosen, ctx: ctx, stage: must.Get(stage.New(ctx, binary, chosen.Temporal == "postgres"))}
	if binary != "" {
		b.Profiles = ""
	}
	b.postgres = must.Get(pgxpool.New(ctx, b.stage.DatabaseURL))
	b.temporal = must.Get(devstack.DialTemporal(ctx, b.stage.TemporalAddress, devstack.TemporalNamespace))
	b.restart()
	return b
}

func (b *bench) close() {
	b.node.Stop()
	for _, other := range b.others {
		other.close()
	}
	b.temporal.Close()
	b.postgres.Close()
	must.Do(b.stage.Close())
}

// restart replaces the node with one whose caches are cold, and returns the old one's peak memory in MB.
func (b *bench) restart() (peakMB int64) {
	if b.node != nil {
		peakMB = b.node.Stop() / 1e6
	}
	var flags []string
	if b.Profiles != "" {
		flags = append(flags, "--profile-listen", profileAddress)
	}
	b.node = must.Get(b.stage.Serve(b.ctx, flags...))
	b.api = must.Get(client.New(b.node.URL, stage.AdminKey))
	return peakMB
}

// unique returns a short word that this run has not used.
func (b *bench) unique() string {
	b.serial++
	return "B" + strings.ToUpper(strconv.FormatInt(b.serial, 36))
}

// campaign creates one that gives 10% off, is open now, and as an event is announced tomorrow.
func (b *bench) campaign(kind client.CampaignKind, limit int64, edits ...func(*client.CampaignInput)) *client.Campaign {
	input := client.CampaignInput{
		Kind: &kind, Name: new("Lunch draw"), Description: new("The first to enter win 10% off."), TotalLimit: &limit, Currency: new("KRW"),
		Reward: &client.Reward{Type: client.RewardTypeDISCOUNTRATE, Percent: 10}, ValidUntil: at(time.Now().AddDate(0, 1, 0)),
	}
	if kind == client.CampaignKindShared {
		input.Code = new("SHARED" + b.unique())
	} else {
		input.Prefix = new(b.unique())
	}
	if kind == client.CampaignKindEvent {
		input.AnnounceAt = at(time.Now().AddDate(0, 0, 1))
	}
	for _, edit := range edits {
		edit(&input)
	}
	answer := must.Get(b.api.CreateCampaignWithResponse(b.ctx, nil, input))
	accepted(answer.ApplicationProblemJSONDefault)
	return answer.JSON201
}

func at(moment time.Time) *string { return new(moment.UTC().Format(time.RFC3339Nano)) }

func accepted(problem *client.Problem) {
	if problem != nil {
		panic(problem)
	}
}

func (b *bench) stats(campaignID int64) *client.CampaignStats {
	answer := must.Get(b.api.GetCampaignStatsWithResponse(b.ctx, campaignID))
	accepted(answer.ApplicationProblemJSONDefault)
	return answer.JSON200
}

func (b *bench) announce(campaignID int64) {
	accepted(must.Get(b.api.AnnounceRoundWithResponse(b.ctx, campaignID, 1)).ApplicationProblemJSONDefault)
}

// fill gives a campaign its first claimants, who are called winner-0, winner-1 and so on.
func (b *bench) fill(campaignID int64) {
	for i := range winners {
		input := client.ClaimInput{UserID: fmt.Sprint("winner-", i), Name: "Test Entrant", Phone: "010-2345-6789"}
		if answer := must.Get(b.api.CreateClaimWithResponse(b.ctx, campaignID, input)); answer.StatusCode() >= http.StatusBadRequest {
			panic(answer.ApplicationProblemJSONDefault)
		}
	}
}

// count returns the one integer that a query selects.
func (b *bench) count(query string) (count int64) {
	must.Do(b.postgres.QueryRow(b.ctx, query).Scan(&count))
	return count
}

// await asks until the condition holds or the run is interrupted.
func (b *bench) await(holds func() bool) {
	for !holds() {
		must.Do(b.ctx.Err())
		time.Sleep(20 * time.Millisecond)
	}
}
