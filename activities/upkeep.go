package activities

import (
	"context"

	"github.com/dibs/dibs/internal/service"
)

// The steps of the schedules that take nothing. Each service.Task is a step too, under its own
// name, and takes a campaign's id.
const (
	SettleOrphans  = "settle-orphans"
	ResumeJobs     = "resume-jobs"
	PublishCatalog = "publish-catalog"
	TendHistory    = "tend-history"
	PruneOutbox    = "prune-outbox"
	Anonymise      = "anonymise"
)

// ListCampaigns takes a Due and returns up to CampaignsPerPage ids.
const (
	ListCampaigns    = "list-campaigns"
	CampaignsPerPage = 100
)

// Due asks for the campaigns after an id for which a task has something to do.
type Due struct {
	Task  service.Task `json:"task"`
	After int64        `json:"after"`
}

type upkeepSteps struct{ *service.Services }

func (s upkeepSteps) register(registry Registry) {
	registry.RegisterActivityWithOptions(s.listCampaigns, named(ListCampaigns))

	once := func(name string, step func(context.Context) error) {
		registry.RegisterActivityWithOptions(func(ctx context.Context) error { return withHeartbeat(ctx, step) }, named(name))
	}
	once(SettleOrphans, s.Steps.SettleOrphans)
	once(ResumeJobs, s.Jobs.Resume)
	once(PublishCatalog, s.Directory.PublishCatalog)
	once(TendHistory, s.Upkeep.TendHistory)
	once(PruneOutbox, s.Webhooks.Prune)
	once(Anonymise, s.Privacy.RemoveOld)

	perCampaign := func(task service.Task, step func(context.Context, int64) error) {
		registry.RegisterActivityWithOptions(func(ctx context.Context, campaignID int64) error {
			return withHeartbeat(ctx, func(ctx context.Context) error { return step(ctx, campaignID) })
		}, named(string(task)))
	}
	perCampaign(service.CatchUpRounds, s.Rounds.CatchUp)
	perCampaign(service.PersistEntries, s.Rounds.PersistEntries)
	perCampaign(service.RefreshWinners, s.Rounds.RefreshWinners)
	perCampaign(service.ExpireCoupons, s.Upkeep.ExpireCoupons)
}

func (s upkeepSteps) listCampaigns(ctx context.Context, due Due) ([]int64, error) {
	return s.Upkeep.CampaignsDue(ctx, due.Task, due.After, CampaignsPerPage)
}
