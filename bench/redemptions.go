package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
)

const (
	// mostRedemptionsASecond sizes the supply of codes.
	mostRedemptionsASecond = 10_000
	loneRedemptions        = 100
)

func (b *bench) redemptions() {
	baselines := b.startBaselines()
	defer baselines.Stop()
	b.oneAtATime()
	defer b.lengthenRounds()()

	// The plain handler spends its own copies of the same codes.
	var codes []string
	singleUse := &contender{name: "single-use codes", next: func() request {
		codes = b.codesForARound()
		return b.redemption(codes...)
	}}
	plain := &contender{name: "plain handler, single-use codes", next: func() request {
		must.Get(b.postgres.Exec(b.ctx, "INSERT INTO baseline.coupon (code) SELECT unnest($1::text[])", codes))
		must.Get(b.postgres.Exec(b.ctx, "ANALYZE baseline.coupon"))
		r := b.redemption(codes...)
		r.server, r.path = baselines.URL, "/redeem"
		return r
	}}
	shared := &contender{name: "one hot shared code", next: b.sharedRedemption}
	plainShared := &contender{name: "plain handler, one hot shared code", next: func() request {
		code := "SHARED" + b.unique()
		must.Get(b.postgres.Exec(b.ctx, "INSERT INTO baseline.shared_code (code) VALUES ($1)", code))
		r := b.redemption(code, code)
		r.server, r.path = baselines.URL, "/redeem-shared"
		return r
	}}
	b.race(singleUse, plain, shared, plainShared)
	b.compare(singleUse, plain)
	b.compare(shared, plainShared)
}

func (b *bench) sharedRedemption() request {
	code := b.campaign(client.CampaignKindShared, 1e9).Code
	return b.redemption(slices.Repeat([]string{code}, wrkThreads)...)
}

func (b *bench) codesForARound(edits ...func(*client.CampaignInput)) []string {
	return b.generate(mostRedemptionsASecond*int(b.Each.Seconds()), edits...)
}

// generate makes a campaign of single-use codes, and returns them in no order.
func (b *bench) generate(count int, edits ...func(*client.CampaignInput)) []string {
	id := b.campaign(client.CampaignKindCodes, unlimited, edits...).ID
	answer := must.Get(b.api.GenerateCouponsWithResponse(b.ctx, id, nil, client.GenerateInput{Count: int64(count)}))
	accepted(answer.ApplicationProblemJSONDefault)
	b.await(func() bool {
		return must.Get(b.api.GetJobWithResponse(b.ctx, answer.JSON202.ID)).JSON200.Status == client.JobStatusSUCCEEDED
	})
	rows := must.Get(b.postgres.Query(b.ctx, "SELECT code FROM coupon WHERE campaign_id = $1 ORDER BY random()", id))
	return must.Get(pgx.CollectRows(rows, pgx.RowTo[string]))
}

func emptyWorkflow(workflow.Context) error { return nil }

// oneAtATime times lone redemptions, lone holds and empty workflows by turns.
func (b *bench) oneAtATime() {
	const queue = "bench"
	poller := worker.New(b.temporal, queue, worker.Options{})
	poller.RegisterWorkflow(emptyWorkflow)
	must.Do(poller.Start())
	defer poller.Stop()

	codes := b.generate(2 * loneRedemptions)
	redeem := func(holdSeconds *int64) time.Duration {
		id := b.unique()
		order := client.RedemptionInput{Codes: codes[:1], UserID: id, OrderID: id, Amount: new(int64(10_000)), Currency: "KRW", HoldSeconds: holdSeconds}
		codes = codes[1:]
		return timeAlone(func() {
			if answer := must.Get(b.api.CreateRedemptionWithResponse(b.ctx, nil, order)); answer.StatusCode() != http.StatusCreated {
				panic(string(answer.Body))
			}
		})
	}
	var redeemed, held, empty []time.Duration
	for range loneRedemptions {
		redeemed, held = append(redeemed, redeem(nil)), append(held, redeem(new(int64(86_400))))
		empty = append(empty, timeAlone(func() {
			run := must.Get(b.temporal.ExecuteWorkflow(b.ctx, temporal.StartWorkflowOptions{TaskQueue: queue, EnableEagerStart: true}, emptyWorkflow))
			must.Do(run.Get(b.ctx, nil))
		}))
	}
	fmt.Printf("One at a time on %s, a redemption takes %s, a hold %s, and an empty eager workflow %s.\n\n",
		filepath.Base(b.stage.Binary), percentile(redeemed, 50), percentile(held, 50), percentile(empty, 50))
}

// timeAlone first lets what the last call left running finish.
func timeAlone(call func()) time.Duration {
	time.Sleep(25 * time.Millisecond)
	began := time.Now()
	call()
	return time.Since(began)
}

func percentile(times []time.Duration, percent int) time.Duration {
	slices.Sort(times)
	return times[(len(times)-1)*percent/100].Round(100 * time.Microsecond)
}
