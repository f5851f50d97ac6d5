package entry

import (
	"fmt"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
	"github.com/dibs/dibs/internal/language"
)

func (t *translation) money(amount int64, currency string) string {
	if t.language == language.Korean && currency == "KRW" {
		return web.Count(amount) + "원"
	}
	return web.Money(amount, currency)
}

func (t *translation) reward(reward coupon.Reward, currency string) string {
	//exhaustive:enforce
	switch reward.Type {
	case coupon.DiscountRate:
		return fmt.Sprintf(t.off, web.Percent(reward.Percent))
	case coupon.DiscountAmount:
		return fmt.Sprintf(t.off, t.money(reward.Amount, currency))
	case coupon.ItemGift:
		return t.gift
	case coupon.FreeShipping:
		return t.freeShipping
	case coupon.Balance:
		return fmt.Sprintf(t.giftCard, t.money(reward.Amount, currency))
	case coupon.PartnerCode:
		return t.giftCode
	default:
		return string(reward.Type)
	}
}

// prizes returns the campaign's own reward, and then each tier's.
func (t *translation) prizes(c *coupon.Campaign) []string {
	prize := func(reward coupon.Reward) string {
		if reward.MaxAmount > 0 {
			return t.reward(reward, c.Currency) + " · " + fmt.Sprintf(t.upTo, t.money(reward.MaxAmount, c.Currency))
		}
		return t.reward(reward, c.Currency)
	}
	prizes := []string{prize(c.Reward)}
	for _, tier := range c.Tiers {
		prizes = append(prizes, prize(tier.Reward))
	}
	return prizes
}

func (t *translation) terms(c *coupon.Campaign) (terms []string) {
	add := func(applies bool, term string) {
		if applies {
			terms = append(terms, term)
		}
	}
	round, winners := c.CurrentRound(clock.Now()), t.firstCome
	if c.HasLot() {
		winners = t.byLot
	}
	if winners = fmt.Sprintf(winners, web.Count(round.Limit)); c.Timetable.HasPattern() {
		winners = fmt.Sprintf(t.eachRound, winners)
	} else if c.Timetable.Repeats() {
		winners = fmt.Sprintf(t.eachDay, winners)
	}
	add(round.Limit != coupon.Unlimited, winners)
	first, prizes := int64(1), t.prizes(c)
	for i, tier := range c.Tiers {
		places := web.Count(tier.UpTo)
		if first < tier.UpTo {
			places = web.Count(first) + "–" + places
		}
		add(true, fmt.Sprintf(t.tier, places, prizes[i+1]))
		first = tier.UpTo + 1
	}
	add(c.CapsWins(), fmt.Sprintf(t.winCap, web.Count(c.PerUserLimit)))
	add(c.Reward.MaxAmount > 0, fmt.Sprintf(t.upTo, t.money(c.Reward.MaxAmount, c.Currency)))
	add(c.MinOrderAmount > 0, fmt.Sprintf(t.minimum, t.money(c.MinOrderAmount, c.Currency)))
	add(!c.AppliesTo.IsZero(), t.someItems)
	return terms
}

// lotRule says who is in a round's lot.
func (t *translation) lotRule(c *coupon.Campaign) string {
	round := c.CurrentRound(clock.Now())
	switch {
	case !c.LotEndsAt(round).Before(round.ClosesAt):
		return t.lotOfAll
	case c.DrawSeconds%60 == 0:
		return fmt.Sprintf(t.lotOfFirst, fmt.Sprintf(t.minutes, web.Count(c.DrawSeconds/60)))
	default:
		return fmt.Sprintf(t.lotOfFirst, fmt.Sprintf(t.seconds, web.Count(c.DrawSeconds)))
	}
}
