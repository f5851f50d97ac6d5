package app

import (
	"github.com/dibs/dibs/activities"
	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/internal/auth"
	"github.com/dibs/dibs/internal/background"
	"github.com/dibs/dibs/internal/campaign"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/codes"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/internal/usecase"
	"github.com/dibs/dibs/internal/webhook"
)

// services is every use case of one node, wired together.
type services struct {
	web        web.Services
	activities activities.Services
	verifier   *ops.Verifier
	recovery   *ops.Recovery
	env        usecase.Env
}

func newServices(stores *connections, config Config) *services {
	env := usecase.Env{DB: stores.store, Redis: stores.redis, Tasks: background.NewTasks(), Now: clock.Now}
	var (
		live        = ops.NewLiveCounters(env)
		cache       = campaign.NewCache(env)
		rounds      = claim.NewRounds(env, cache)
		guard       = redemption.NewGuard(env)
		redemptions = redemption.NewService(env, guard, stores.engine, live, redemption.Settings{SurgeAfter: config.SurgeAfter, Queue: config.RedemptionQueue})
		coupons     = codes.NewCoupons(env, guard, cache)
		jobs        = codes.NewJobs(env, stores.engine, rounds)
		sender      = webhook.NewSender(config.AllowPrivateURLs)
		outbox      = webhook.NewOutbox(env, sender, stores.engine, rounds, config.WebhookLogDays)
		rewards     = webhook.NewRewards(env.DB, sender)
		keys        = auth.NewKeys(env, config.AdminKey)
		privacy     = ops.NewPrivacy(env, rounds, config.PersonalDataDays)
	)
	oidc, _ := config.parseOIDC() // a node that serves has checked its settings
	sessions := auth.NewSessions(env, keys, oidc)
	return &services{
		env:      env,
		recovery: ops.NewRecovery(env, cache, rounds),
		verifier: ops.NewVerifier(env, cache, rounds),
		web: web.Services{
			Campaigns: campaign.NewService(env, cache, rounds, config.TimeZone), CampaignCache: cache,
			Claims: claim.NewService(rounds, live), Rounds: rounds, Results: claim.NewResults(rounds), Entrants: claim.NewEntrants(env),
			Redemptions: redemptions, Coupons: coupons, Jobs: jobs,
			Endpoints: webhook.NewEndpoints(env.DB, sender), Outbox: outbox, Rewards: rewards,
			Keys: keys, Sessions: sessions, OIDC: auth.NewOIDC(sessions),
			Audit: ops.NewAudit(env.DB), Monitor: ops.NewMonitor(env, cache, rounds), Privacy: privacy,
			Schedules: ops.NewSchedules(env.DB, stores.engine), Search: ops.NewSearch(env),
		},
		activities: activities.Services{
			Campaigns: cache, Rounds: rounds, Redemptions: redemptions, Steps: redemption.NewSteps(redemptions, rewards, config.DeliveryDeadline),
			Coupons: coupons, Jobs: jobs, Outbox: outbox, Privacy: privacy,
			Maintenance: ops.NewMaintenance(env.DB, rounds, config.HistoryMonths),
		},
	}
}

// close finishes the work of requests that have already been answered.
func (s *services) close() {
	s.web.Claims.Close()
	s.web.Redemptions.Close()
	s.web.Rewards.Close()
	s.env.Tasks.Close()
}
