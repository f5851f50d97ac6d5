package console

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/paging"
)

// stageOf changes when a campaign is edited, begins or expires, and when a round opens, closes or is announced.
// A page that was made at another stage is out of date.
func stageOf(campaigns []*coupon.Campaign, now time.Time) string {
	var stage strings.Builder
	for _, c := range campaigns {
		passed := 0
		count := func(times ...time.Time) {
			for _, at := range times {
				if !now.Before(at) {
					passed++
				}
			}
		}
		count(c.ValidFrom, c.ValidUntil)
		for _, round := range c.OpenedRounds(now) {
			count(round.OpensAt, round.ClosesAt, round.AnnounceAt)
		}
		fmt.Fprintf(&stage, "%d.%d ", c.Version, passed)
	}
	return stage.String()
}

func stageURL(campaigns []*coupon.Campaign) string {
	query := url.Values{}
	for _, c := range campaigns {
		query.Add("campaign", itoa(c.ID))
	}
	return home + "/stage?" + query.Encode()
}

// showStage reads the cache, so that open pages cost Postgres nothing.
func (h *handler) showStage() error {
	ids := h.c.Request().URI().QueryArgs().PeekMulti("campaign")
	campaigns := make([]*coupon.Campaign, min(len(ids), paging.MaxSize))
	for i := range campaigns {
		var err error
		if campaigns[i], err = h.CampaignCache.Get(parseInt(string(ids[i]))); err != nil {
			return err
		}
	}
	return h.c.SendString(stageOf(campaigns, clock.Now()))
}
