package history

import (
	"testing"

	"github.com/dibs/dibs/client"
)

func TestPrizes(t *testing.T) {
	const lot = 9
	// Under this seed, ann's ticket is lower than bob's.
	play := func(change func(*History, *Prizes)) func(*History) {
		return func(h *History) {
			prizes := &Prizes{Places: 1, Seed: "01", Rounds: [][]client.Winner{{{UserID: "ann", PartnerCode: "gift-1"}}}}
			for _, user := range []string{"ann", "bob"} {
				h.say(30, 31, Request{Kind: Prize, Campaign: lot, User: user}, Answer{Status: 202, Word: "ENTERED"})
			}
			change(h, prizes)
			h.Audit.Campaigns = append(h.Audit.Campaigns, Campaign{ID: lot, Kind: client.CampaignKindEvent, Prizes: prizes})
		}
	}
	cases{
		"the lowest ticket wins":   {play(func(*History, *Prizes) {}), nil},
		"a higher ticket wins":     {play(func(_ *History, p *Prizes) { p.Rounds[0][0].UserID = "bob" }), []Rule{FirstMeansFirst}},
		"a round has one too many": {play(func(_ *History, p *Prizes) { p.Rounds[0] = append(p.Rounds[0], client.Winner{UserID: "bob"}) }), []Rule{NeverTooMany}},
		"a user wins twice":        {play(func(_ *History, p *Prizes) { p.Rounds = append(p.Rounds, []client.Winner{{UserID: "ann"}}) }), []Rule{PrizesAreGivenOnce}},
		"another user was told the code": {play(func(h *History, _ *Prizes) {
			h.say(30, 31, Request{Kind: Prize, Campaign: lot, User: "cy"}, Answer{Status: 201, Word: "ISSUED", PartnerCode: "gift-1"})
		}), []Rule{PrizesAreGivenOnce}},
		"a free place is not given": {play(func(_ *History, p *Prizes) {
			p.Rounds[0][0].CouponStatus, p.Waiting, p.Pool.Unused = client.CouponStatusREVOKED, 1, 1
		}), []Rule{NeverTooFew}},
	}.run(t)
}
