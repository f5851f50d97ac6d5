package history

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/dibs/dibs/client"
)

// round is the round of an event or a drop that was open during the run.
type round struct {
	Campaign
	limit  int64
	calls  []*Call
	byUser map[string][]*Call
	// codes has the code of each winner after the run.
	codes map[string]string
}

func (c *checker) checkRounds() {
	for _, campaign := range c.Audit.Campaigns {
		if campaign.Kind != client.CampaignKindEvent && campaign.Kind != client.CampaignKindDrop || c.reusedIDs[campaign.ID] || campaign.Prizes != nil {
			continue
		}
		r := round{Campaign: campaign, limit: c.limitOf(campaign.ID), calls: c.byCampaign[campaign.ID], codes: map[string]string{}}
		if c.lostRaiseOf(r.ID) && !slices.ContainsFunc(r.calls, func(call *Call) bool { return call.Kind == Edit && call.Limit != 0 && call.Accepted() }) {
			r.limit = campaign.Limit // the raise is undone, unless a request that got no answer has made it again
		}
		r.byUser = group(r.calls, func(call *Call) string { return call.User })
		c.checkWinners(r)
		for user, calls := range r.byUser {
			c.checkTold(r, user, calls)
		}
		if campaign.Kind == client.CampaignKindDrop {
			c.checkSoldOut(r)
		} else {
			c.checkEntrants(r)
			c.checkAnnouncement(r)
		}
	}
}

// limitOf returns the last limit that the operator was told had been set.
func (c *checker) limitOf(campaignID int64) (limit int64) {
	for _, call := range c.byCampaign[campaignID] {
		if call.Limit != 0 && call.Accepted() {
			limit = call.Limit
		}
	}
	return limit
}

func (c *checker) checkWinners(r round) {
	if int64(len(r.Winners)) > r.limit {
		c.report(NeverTooMany, fmt.Sprintf("campaign %d has %d winners and a limit of %d", r.ID, len(r.Winners), r.limit),
			where(r.calls, func(call *Call) bool { return call.Code != "" || call.Limit != 0 }))
	}
	if len(r.Coupons) > len(r.Winners) {
		c.report(NeverTooMany, fmt.Sprintf("campaign %d has %d coupons, and its open round has %d winners", r.ID, len(r.Coupons), len(r.Winners)), nil)
	}
	coupons := group(r.Coupons, func(coupon client.Coupon) string { return coupon.Code })
	for _, winner := range r.Winners {
		calls := r.byUser[winner.UserID]
		if r.codes[winner.UserID] != "" {
			c.report(NeverTooMany, fmt.Sprintf("%s has won campaign %d twice", winner.UserID, r.ID), calls)
		}
		if r.firstClaim(winner.UserID) == nil {
			c.report(NeverTooMany, fmt.Sprintf("%s has won campaign %d without asking", winner.UserID, r.ID), calls)
		}
		if found := coupons[winner.CouponCode]; len(found) != 1 || found[0].UserID != winner.UserID {
			c.report(ToldMeansKept, fmt.Sprintf("the winner %s does not own %s", winner.UserID, winner.CouponCode), calls)
		}
		r.codes[winner.UserID] = winner.CouponCode
	}
}

// checkTold holds one user's answers against the outcome. A drop's NOT_WON lasts only until a claim succeeds.
func (c *checker) checkTold(r round, user string, calls []*Call) {
	code := r.codes[user]
	toldWon := never
	for _, call := range calls {
		switch {
		case call.Code != "" && (call.Code != code || call.Owner != user):
			c.report(ToldMeansKept, fmt.Sprintf("%s was told of %s in campaign %d, and has %q", user, call.Code, r.ID, code), calls)
			return
		case call.Code != "":
			toldWon = min(toldWon, call.To)
		case r.Kind == client.CampaignKindEvent && call.Word == "NOT_WON" && code != "":
			c.report(ResultsStand, fmt.Sprintf("%s was told NOT_WON in campaign %d, and has %s", user, r.ID, code), calls)
			return
		case call.From > toldWon && (call.Word == "NOT_WON" || call.Kind == Claim && call.Status/100 == 4 && call.Status != http.StatusRequestTimeout) && !r.justRaised(call):
			c.report(RepeatsAreSafe, fmt.Sprintf("%s was told of a win in campaign %d, and then %s", user, r.ID, call.Word), calls)
			return
		}
	}
}

// justRaised reports whether a node may still have taken the drop for full: an edit has a second to reach them all.
func (r round) justRaised(call *Call) bool {
	return slices.ContainsFunc(r.calls, func(edit *Call) bool {
		return edit.Kind == Edit && edit.Limit != 0 && edit.From < call.To && call.From < edit.To+time.Second
	})
}

// checkSoldOut allows for places that are given but not committed: until all has healed, sold_out
// only needs as many other claimants as the drop's first limit.
func (c *checker) checkSoldOut(r round) {
	firstLimit := r.limit
	claimants := map[string]bool{}
	var arrivals []time.Duration
	for _, call := range r.calls {
		if call.Limit != 0 {
			firstLimit = min(firstLimit, call.Limit)
		}
		if claims(call) && !claimants[call.User] {
			claimants[call.User] = true
			arrivals = append(arrivals, call.From)
		}
	}
	for _, call := range where(r.calls, func(call *Call) bool { return call.Word == "sold_out" }) {
		switch arrived, _ := slices.BinarySearch(arrivals, call.To); {
		case int64(arrived) <= firstLimit:
			c.report(NeverTooFew, fmt.Sprintf("campaign %d was sold out to %d claimants, with a limit of %d", r.ID, arrived, firstLimit), r.byUser[call.User])
			return
		case call.From > c.Healed && int64(len(r.Winners)) < r.limit:
			c.report(NeverTooFew, fmt.Sprintf("campaign %d is sold out with %d winners, and a limit of %d", r.ID, len(r.Winners), r.limit), r.byUser[call.User])
			return
		}
	}
}

func (r round) firstClaim(user string) *Call {
	if at := slices.IndexFunc(r.byUser[user], claims); at >= 0 {
		return r.byUser[user][at]
	}
	return nil
}

func claims(call *Call) bool { return call.Kind == Enter || call.Kind == Claim }

// never is later than any moment of a run.
const never = time.Duration(1<<63 - 1)
