package console

import (
	"context"

	"github.com/dibs/dibs/api/wire"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/paging"
)

const runnersUpShown = 20

// winners is the data of a round's page.
type winners struct {
	paging.Page[coupon.Winner]
	campaign  *coupon.Campaign
	round     coupon.Round
	runnersUp []coupon.RunnerUp
	draw      coupon.Draw
}

func (w winners) whyNone() string {
	if w.campaign.SelectsAtClosing() && !w.round.Final() {
		return "They are selected when the round closes, on " + timeText(w.round.ClosesAt, w.campaign.Timetable.Zone()) + "."
	}
	return "They appear here in the order in which they came."
}

func (h *handler) askedRound() (*coupon.Campaign, coupon.RoundID, error) {
	campaign, err := h.Campaigns.Get(h.ctx, h.id())
	if err != nil {
		return nil, coupon.RoundID{}, err
	}
	round, err := h.Entrants.Round(h.ctx, campaign.ID, parseRound(h.c.Query("round")))
	return campaign, round, err
}

func (h *handler) listWinners() error {
	campaign, round, err := h.askedRound()
	if err != nil {
		return err
	}
	page, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[coupon.Winner], error) {
		return h.Entrants.Winners(ctx, round, request)
	})
	if err != nil {
		return err
	}
	shown := winners{campaign: campaign, round: campaign.Rounds[round.Number-1], Page: page}
	if shown.round.Waiting > 0 {
		waitlist, err := h.Entrants.Waitlist(h.ctx, round, paging.Request{Size: runnersUpShown})
		if err != nil {
			return err
		}
		shown.runnersUp = waitlist.Items
	}
	if campaign.HasLot() {
		if shown.draw, err = h.Results.Draw(campaign, round.Number); err != nil {
			return err
		}
	}
	return h.render(h.winnersPage(shown))
}

func (h *handler) listEntries() error {
	campaign, round, err := h.askedRound()
	if err != nil {
		return err
	}
	page, err := readPage(h, func(ctx context.Context, request paging.Request) (paging.Page[coupon.Entry], error) {
		return h.Entrants.Entries(ctx, round, request)
	})
	if err != nil {
		return err
	}
	return h.render(h.entriesPage(campaign, campaign.Rounds[round.Number-1], page))
}

func (h *handler) exportWinners() error {
	params := wire.ListWinnersParams{Format: h.fileFormat()}
	if round := h.c.Query("round"); round != "" {
		params.Round = new(parseRound(round))
	}
	return h.api.ListWinners(h.c, h.id(), params)
}
