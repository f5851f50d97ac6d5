package coupon

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The hashes were made with openssl, as the manual shows.
func TestATicketIsTheHMACOfTheUserUnderTheSeed(t *testing.T) {
	seed := Seed(bytes.Repeat([]byte{0xab}, 32))
	require.Equal(t, "9a2db2e23f1504cd056606553ac049c5e718e8f9ce9233876df1a7a1821af885", seed.Commitment())
	require.Equal(t, "87471359406f0e497f03b98aefe63ad2b82ee9861b31c63d0d367fb11bf298c5", seed.Lot().Ticket("u-1042").String())
}

func inPriorityOrder(c *Campaign, seed Seed, places []Place) (contenders []Contender) {
	lot := seed.Lot()
	for _, place := range places {
		contenders = append(contenders, Contender{Winner: Winner{Place: place}, Priority: c.Priority(c.Rounds[0], lot, place)})
	}
	slices.SortFunc(contenders, func(a, b Contender) int { return bytes.Compare(a.Priority, b.Priority) })
	return contenders
}

func TestWithinTheLotTheMomentOfEntryMakesNoDifference(t *testing.T) {
	const entrants, rounds, tenths = 100, 2000, 10
	c := campaignOf(t, eventJSON, `{"drawSeconds": 100}`)
	var places []Place
	for i := range entrants + 20 {
		places = append(places, Place{UserID: fmt.Sprint("user-", i), Rank: int64(i + 1), EnteredAt: c.Rounds[0].OpensAt.Add(time.Duration(i) * time.Second)})
	}
	var wins [tenths]float64
	for round := range int32(rounds) {
		allocation := Allocation{Campaign: c, Round: RoundProgress{Round: c.Rounds[0]}}
		allocation.Select(inPriorityOrder(c, NewSeed("a fixed secret", c, round), places))
		for _, winner := range allocation.Winners {
			second := winner.EnteredAt.Sub(c.Rounds[0].OpensAt) / time.Second
			require.Less(t, int(second), entrants, "nobody who came after the lot wins")
			wins[second*tenths/entrants]++
		}
	}
	expected, chiSquared := float64(rounds*c.Limit)/tenths, 0.0
	for _, count := range wins {
		chiSquared += (count - expected) * (count - expected) / expected
	}
	require.Less(t, chiSquared, 21.7, "the 1%% level for nine degrees of freedom: %v", wins)
}

func TestThePublicRecordAgreesWithAnySelection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := campaignOf(t, eventJSON, `{"drawSeconds": 60, "waitlist": 3, "perUserLimit": 1, "roundLimit": 4, "reward": {"type": "PARTNER_CODE"}}`)
		codes := rapid.IntRange(0, 8).Draw(t, "codes")
		a := Allocation{Campaign: c, Round: RoundProgress{Round: c.Rounds[0]}, Wins: map[string]int64{}, Codes: []string{"a", "b", "c", "d", "e", "f", "g", "h"}[:codes]}
		var places []Place
		for i := range rapid.IntRange(0, 15).Draw(t, "entrants") {
			places = append(places, Place{UserID: fmt.Sprint(i), EnteredAt: c.Rounds[0].OpensAt})
			a.Wins[fmt.Sprint(i)] = rapid.Int64Range(0, 3).Draw(t, "capped") / 3
		}
		outcome := DrawOutcome{Seed: NewSeed("secret", c, 1)}
		ranked := a.Select(inPriorityOrder(c, outcome.Seed, places))
		revoked := map[string]bool{}
		var free []FreePlace
		for _, winner := range a.Winners {
			if revoked[winner.UserID] = rapid.Bool().Draw(t, "revoked"); revoked[winner.UserID] {
				free = append(free, FreePlace{Place: winner.PrizePlace, UserID: winner.UserID})
			}
		}
		moved, _ := a.Promote(free, slices.DeleteFunc(slices.Clone(ranked), func(c Contender) bool { return c.Standing != Waiting }))
		for _, contender := range moved {
			ranked[contender.Position-1] = contender
		}
		for _, contender := range ranked {
			ticket, _ := contender.Priority.Ticket()
			outcome.Add(ticket, contender.Standing, revoked[contender.UserID])
		}
		live, given := map[string]bool{}, map[string]bool{}
		for _, winner := range a.Winners {
			require.False(t, given[winner.PartnerCode] || winner.PartnerCode == "" || a.Wins[winner.UserID] > 0)
			live[winner.UserID], given[winner.PartnerCode] = !revoked[winner.UserID], true
		}
		require.LessOrEqual(t, a.Round.Issued-a.Round.Promoted, c.Limit)
		for _, place := range places {
			require.Equal(t, live[place.UserID], outcome.Wins(outcome.Seed.Lot().Ticket(place.UserID)), place.UserID)
		}
	})
}

func TestAPoolCoversOnlyThePlacesThatNeedIt(t *testing.T) {
	partnerFirst := campaignOf(t, dropJSON, `{"tiers": [{"upTo": 3, "reward": {"type": "PARTNER_CODE"}}]}`)
	require.Equal(t, []int64{2, Unlimited, Unlimited}, []int64{partnerFirst.StockFor(0, 2), partnerFirst.StockFor(0, 3), partnerFirst.StockFor(2, 1)})
	partnerLast := campaignOf(t, dropJSON, `{"reward": {"type": "PARTNER_CODE"}, "tiers": [{"upTo": 3, "reward": {"type": "FREE_SHIPPING"}}]}`)
	require.Equal(t, []int64{3, 9}, []int64{partnerLast.StockFor(0, 0), partnerLast.StockFor(5, 4)})
	require.EqualValues(t, 5, partnerLast.CodesNeeded([]RoundProgress{{Round: partnerLast.Rounds[0], Issued: 5}}))
}

func TestRoundRulesAreCheckedAndThenFrozen(t *testing.T) {
	const gift = `"reward": {"type": "FREE_SHIPPING"}`
	for _, c := range []struct{ base, change, field string }{
		{dropJSON, `{"drawSeconds": 5}`, "drawSeconds"},
		{dropJSON, `{"waitlist": 5}`, "waitlist"},
		{eventJSON, `{"waitlist": 5, "roundLimit": -1}`, "waitlist"},
		{eventJSON, `{"perUserLimit": 0}`, "perUserLimit"},
		{eventJSON, `{"segments": [" "]}`, "segments"},
		{eventJSON, `{"tiers": [{"upTo": 2, ` + gift + `}, {"upTo": 2, ` + gift + `}]}`, "tiers[1].upTo"},
		{eventJSON, `{"tiers": [{"upTo": 2, "reward": {"type": "DISCOUNT_AMOUNT"}}]}`, "tiers[0].reward.amount"},
		{codesJSON, `{"tiers": [{"upTo": 2, ` + gift + `}]}`, "tiers"},
		{codesJSON, `{"reward": {"type": "PARTNER_CODE"}}`, "reward.type"},
	} {
		_, err := NewCampaign(inputOf(t, c.base, c.change), "UTC", newYear)
		requireRefusal(t, err, InvalidRequest, c.field)
	}
	for field, value := range map[string]string{"drawSeconds": "5", "waitlist": "5", "perUserLimit": "1", "tiers": `[{"upTo": 2, ` + gift + `}]`} {
		_, err := campaignOf(t, eventJSON).Edit(inputOf(t, `{"`+field+`": `+value+`}`), fourTaken, duringRoundTwo)
		requireRefusal(t, err, FieldFrozen, field)
	}
}
