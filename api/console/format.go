package console

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/redisstore"
)

// humanize turns a constant such as SOLD_OUT into "Sold out".
func humanize[Name ~string](name Name) string {
	if name == "" {
		return ""
	}
	lower := strings.ToLower(strings.NewReplacer("_", " ", ".", " ").Replace(string(name)))
	return strings.ToUpper(lower[:1]) + lower[1:]
}

func timeText(at time.Time, zone *time.Location) string {
	return at.In(zone).Format("2\u00a0Jan\u00a02006, 15:04\u00a0MST")
}

// instantText is exact enough to tell the entries of a rush apart.
func instantText(at time.Time, zone *time.Location) string {
	return at.In(zone).Format("2\u00a0Jan, 15:04:05.000\u00a0MST")
}

// durationText formats a duration in its two largest units.
func durationText(duration time.Duration) string {
	switch seconds := int64(duration.Round(time.Second).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%d s", max(seconds, 1))
	case seconds < 3600:
		return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
	case seconds < 48*3600:
		return fmt.Sprintf("%d h %d min", seconds/3600, seconds/60%60)
	default:
		return web.Count(seconds/(24*3600)) + " days"
	}
}

func ordinal(rank int64) string {
	suffix := "th"
	if last := rank % 10; last >= 1 && last <= 3 && rank%100/10 != 1 {
		suffix = []string{"st", "nd", "rd"}[last-1]
	}
	return web.Count(rank) + suffix
}

func plural(count int64, thing string) string {
	if count == 1 {
		return "1 " + thing
	}
	return web.Count(count) + " " + thing + "s"
}

func limitText(limit int64) string {
	if limit == coupon.Unlimited {
		return "No limit"
	}
	return web.Count(limit)
}

func rewardText(reward coupon.Reward, currency string) string {
	var upTo string
	if reward.MaxAmount > 0 {
		upTo = ", up to " + web.Money(reward.MaxAmount, currency)
	}
	//exhaustive:enforce
	switch reward.Type {
	case coupon.DiscountRate:
		return web.Percent(reward.Percent) + " off" + upTo
	case coupon.FreeShipping:
		return "Free shipping" + upTo
	case coupon.Balance:
		return web.Money(reward.Amount, currency) + " gift card"
	case coupon.DiscountAmount:
		return web.Money(reward.Amount, currency) + " off"
	case coupon.ItemGift:
		return fmt.Sprintf("%s × %s", web.Count(reward.Quantity), reward.SKU)
	case coupon.PartnerCode:
		return "A partner's code"
	default:
		return humanize(reward.Type)
	}
}

// worthText is a coupon's reward, with what is left of it if it is a gift card.
func worthText(c *coupon.Coupon) string {
	reward, currency := c.Reward(), c.Campaign.Currency
	if reward.IsCard() && c.Balance() < reward.Amount {
		return rewardText(reward, currency) + ", " + web.Money(c.Balance(), currency) + " left"
	}
	return rewardText(reward, currency)
}

var reasonTexts = map[coupon.Reason]string{
	coupon.InvalidRequest: "Name or phone not valid",
	coupon.Unavailable:    "Told to try again",
	coupon.Internal:       "Server error",
	coupon.NotOpen:        "Too early",
	coupon.Closed:         "Too late",
	coupon.PhoneTaken:     "Phone already entered",
	redisstore.Repeated:   "Already entered",

	coupon.CouponNotFound:       "No such code",
	coupon.CouponNotYours:       "Another user's coupon",
	coupon.CouponUsed:           "Coupon already used",
	coupon.CouponBusy:           "Another order was using the code",
	coupon.TooManyAttempts:      "Too many wrong codes",
	coupon.UserLimitReached:     "User has reached the limit",
	coupon.NotEligible:          "User is not in the segments",
	coupon.MinOrderNotMet:       "Order below the minimum",
	coupon.CurrencyMismatch:     "Wrong currency",
	coupon.NotStackable:         "Coupons cannot be combined",
	coupon.NoMatchingLines:      "No item that the coupon applies to",
	coupon.BudgetExhausted:      "Too little budget left",
	coupon.NothingToDiscount:    "Nothing to take off",
	coupon.OtherCodeRefused:     "Another code of the order was at fault",
	coupon.OrderAlreadyRedeemed: "Order already has coupons",
	coupon.FulfilmentFailed:     "Reward could not be delivered",
}

func reasonText(reason coupon.Reason) string {
	return cmp.Or(reasonTexts[reason], humanize(reason))
}

func errorTitle(status int) string {
	switch {
	case status == http.StatusNotFound:
		return "Not found"
	case status == http.StatusForbidden:
		return "Not allowed"
	case status < http.StatusInternalServerError:
		return "That was not done"
	default:
		return "Dibs could not answer"
	}
}

func itoa[Number int32 | int64](number Number) string { return strconv.FormatInt(int64(number), 10) }

// roundHoursText says when a round is open. It gives the date once if the round closes on the same day.
func roundHoursText(round coupon.Round, zone *time.Location) string {
	opens, closes := round.OpensAt.In(zone), round.ClosesAt.In(zone)
	from := opens.Format("Mon\u00a02\u00a0Jan, 15:04")
	if opens.Format(time.DateOnly) == closes.Format(time.DateOnly) {
		return from + closes.Format("–15:04\u00a0MST")
	}
	return from + " to " + timeText(closes, zone)
}
