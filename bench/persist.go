package main

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	temporal "go.temporal.io/sdk/client"

	"github.com/dibs/dibs/bench/must"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/redisstore"
)

// persist measures what an entrant costs Redis, and what persist-entries takes to move them all.
func (b *bench) persist() {
	b.trigger("persist-entries") // whatever earlier parts have left
	server := redis.NewClient(must.Get(redis.ParseURL(b.stage.RedisURL)))
	defer server.Close()
	used := func() int {
		return must.Get(strconv.Atoi(must.Get(server.InfoMap(b.ctx, "memory").Result())["Memory"]["used_memory"]))
	}
	event := b.campaign(client.CampaignKindEvent, winners).ID
	b.fill(event)
	before := used()
	// The ids are in no order, which is the worst case for an index.
	b.enterDirectly(event, b.Entrants-winners, func(int) string { return rand.Text()[:userChars] })
	must.Get(grouped.Printf("%d entrants with ids of %d bytes take %d bytes of Redis each.\n", b.Entrants, userChars, (used()-before)/b.Entrants))

	b.announce(event)
	b.restart()
	began := time.Now()
	b.trigger("persist-entries")
	took := time.Since(began).Round(100 * time.Millisecond)
	persisted := b.count(fmt.Sprint("SELECT count(*) FROM round_entry WHERE campaign_id = ", event))
	must.Get(grouped.Printf("persist-entries moved %d in %s; the server's memory peaked at %d MB.\n", persisted, took, b.restart()))
}

func (b *bench) openRedis() *redisstore.Client {
	var id, secret string
	must.Do(b.postgres.QueryRow(b.ctx, "SELECT id, secret FROM installation").Scan(&id, &secret))
	return must.Get(redisstore.Open(redisstore.Target{URL: b.stage.RedisURL, Mode: redisstore.Single}, id, secret))
}

// enterDirectly runs the claim script without HTTP, which would take minutes longer and leave Redis the same.
func (b *bench) enterDirectly(eventID int64, count int, userID func(int) string) {
	scripts := b.openRedis()
	defer scripts.Close()
	for sent := 0; sent < count; sent += redisstore.MaxClaimsPerCall {
		claims := make([]redisstore.Claim, min(redisstore.MaxClaimsPerCall, count-sent))
		for i := range claims {
			claims[i].UserID = userID(sent + i)
		}
		must.Get(scripts.Claim(b.ctx, coupon.RoundID{Campaign: eventID, Number: 1}, nil, claims))
	}
}

// trigger runs a schedule and waits for its end.
func (b *bench) trigger(scheduleID string) {
	schedule := b.temporal.ScheduleClient().GetHandle(b.ctx, scheduleID)
	info := must.Get(schedule.Describe(b.ctx)).Info
	before := info.NumActions
	must.Do(schedule.Trigger(b.ctx, temporal.ScheduleTriggerOptions{}))
	b.await(func() bool {
		info = must.Get(schedule.Describe(b.ctx)).Info
		return info.NumActions > before
	})
	run := info.RecentActions[len(info.RecentActions)-1].StartWorkflowResult
	must.Do(b.temporal.GetWorkflow(b.ctx, run.WorkflowID, run.FirstExecutionRunID).Get(b.ctx, nil))
}
