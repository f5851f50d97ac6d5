package web

import (
	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/auth"
	"github.com/dibs/dibs/internal/campaign"
	"github.com/dibs/dibs/internal/claim"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/codes"
	"github.com/dibs/dibs/internal/ops"
	"github.com/dibs/dibs/internal/redemption"
	"github.com/dibs/dibs/internal/webhook"
)

// Services are the use cases that the API and the pages call.
type Services struct {
	Campaigns     *campaign.Service
	CampaignCache *campaign.Cache
	Claims        *claim.Service
	Rounds        *claim.Rounds
	Results       *claim.Results
	Entrants      *claim.Entrants
	Redemptions   *redemption.Service
	Coupons       *codes.Coupons
	Jobs          *codes.Jobs
	Endpoints     *webhook.Endpoints
	Outbox        *webhook.Outbox
	Rewards       *webhook.Rewards
	Keys          *auth.Keys
	Sessions      *auth.Sessions
	Audit         *ops.Audit
	Monitor       *ops.Monitor
	Privacy       *ops.Privacy
	Schedules     *ops.Schedules
	Search        *ops.Search
	// OIDC is nil unless the company's login is set up.
	OIDC *auth.OIDC
}

// CampaignState is the public state of an event or a drop, as the API and the participants' page give it.
func (s *Services) CampaignState(campaign *coupon.Campaign) *wire.CampaignState {
	now := clock.Now()
	round, state := s.Results.State(campaign, now)
	shown := &wire.CampaignState{
		Name: campaign.Name, Round: round.Number, State: wire.PublicState(state), ServerTime: now.UTC(),
		OpensAt: round.OpensAt.UTC(), ClosesAt: round.ClosesAt.UTC(), AnnounceAt: wire.TimeOrNil(round.AnnounceAt),
		DrawCommitment: s.Results.Commitment(campaign, round), UpdatedAt: campaign.UpdatedAt.UTC(),
	}
	if int(round.Number) < len(campaign.Rounds) && campaign.ClaimsBlocked() == "" {
		next := campaign.Rounds[round.Number]
		shown.NextRound = &wire.NextRound{
			Round: next.Number, OpensAt: next.OpensAt.UTC(), ClosesAt: next.ClosesAt.UTC(), AnnounceAt: wire.TimeOrNil(next.AnnounceAt),
			DrawCommitment: s.Results.Commitment(campaign, next),
		}
	}
	return shown
}
