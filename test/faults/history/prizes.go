package history

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/dibs/dibs/client"
)

// Prizes is what has come of a lot or a drop that gives a partner's codes, and lets each user win once.
type Prizes struct {
	Places  int
	Rounds  [][]client.Winner
	Waiting int64
	Pool    client.Pool
	// Seed is that of an announced lot.
	Seed string
}

// PromotionDue reports whether a place is free that a runner-up could take.
func (p *Prizes) PromotionDue() bool {
	return p.Waiting > 0 && p.Pool.Unused > 0 && slices.ContainsFunc(p.Rounds[0], func(winner client.Winner) bool {
		return winner.CouponStatus == client.CouponStatusREVOKED && !winner.PassedOn
	})
}

func (c *checker) checkPrizes(told []*Call) {
	holders := map[string]string{}
	give := func(partnerCode, user string, calls []*Call) {
		if first := holders[partnerCode]; partnerCode != "" && first != "" && first != user {
			c.report(PrizesAreGivenOnce, fmt.Sprintf("%s has reached both %s and %s", partnerCode, first, user), calls)
		}
		holders[partnerCode] = user
	}
	for _, call := range told {
		// Without Redis, Dibs may not notice that Postgres has lost commits.
		if !c.anyRollback(func(r Rollback) bool { return r.RedisDisturbed && call.overlaps(r.Span) }) {
			give(call.PartnerCode, call.User, []*Call{call})
		}
	}
	for _, campaign := range c.Audit.Campaigns {
		if campaign.Prizes == nil {
			continue
		}
		calls, won, replaced := c.byCampaign[campaign.ID], map[string]bool{}, map[string]bool{}
		for _, winners := range campaign.Prizes.Rounds {
			if live := where(winners, func(w client.Winner) bool { return w.CouponStatus != client.CouponStatusREVOKED }); len(live) > campaign.Prizes.Places {
				c.report(NeverTooMany, fmt.Sprintf("a round of campaign %d has %d live coupons", campaign.ID, len(live)), calls)
			}
			for _, winner := range winners {
				if give(winner.PartnerCode, winner.UserID, calls); won[winner.UserID] || winner.Replaces != "" && replaced[winner.Replaces] {
					c.report(PrizesAreGivenOnce, fmt.Sprintf("%s has won campaign %d twice, or a place that was given before", winner.UserID, campaign.ID), calls)
				}
				won[winner.UserID], replaced[winner.Replaces] = true, true
			}
		}
		if campaign.Prizes.PromotionDue() {
			c.report(NeverTooFew, fmt.Sprintf("campaign %d has a free place and a runner-up", campaign.ID), calls)
		}
		if campaign.Prizes.Seed != "" && !c.reusedIDs[campaign.ID] {
			c.checkLot(campaign, won)
		}
	}
}

// checkLot wants nobody who was told that they had entered to have lost with a lower ticket than a winner's.
func (c *checker) checkLot(lot Campaign, won map[string]bool) {
	seed, _ := hex.DecodeString(lot.Prizes.Seed) // other bytes would give other tickets, which is reported
	ticketOf := func(user string) string {
		mac := hmac.New(sha256.New, seed)
		mac.Write([]byte(user))
		return string(mac.Sum(nil))
	}
	var highest string
	for user := range won {
		highest = max(highest, ticketOf(user))
	}
	for _, call := range c.byCampaign[lot.ID] {
		if !strings.HasSuffix(call.Word, "ENTERED") || won[call.User] || ticketOf(call.User) > highest {
			continue
		}
		bothLost := c.anyRollback(func(r Rollback) bool { return r.RedisLost && call.overlaps(r.Span) })
		if !bothLost && !c.onlyRedisHadAndLost(call, c.Audit.At) {
			c.report(FirstMeansFirst, fmt.Sprintf("%s has lost campaign %d with a lower ticket than a winner's", call.User, lot.ID), []*Call{call})
		}
	}
}
