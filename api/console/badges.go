package console

import (
	"strings"
	"time"

	"github.com/dibs/dibs/coupon"
	"github.com/dibs/dibs/internal/clock"
)

// badge is a short status label. The text must be enough without the colour.
type badge struct {
	text string
	tone tone
}

type tone string

const (
	plain   tone = ""
	good    tone = "good"
	waiting tone = "waiting"
	warning tone = "warning"
	bad     tone = "bad"
)

var statusTones = map[string]tone{
	"OPEN": good, "ISSUED": good, "COMPLETED": good, "SUCCEEDED": good, "DELIVERED": good,
	"UPCOMING": waiting, "RUNNING": waiting, "PENDING": waiting, "HELD": waiting,
	"SOLD_OUT": warning, "CANCELLING": warning, "PAUSED": warning,
	"FAILED": bad, "REVOKED": bad, "TERMINATED": bad, "TIMEDOUT": bad,
}

func statusBadge[Status ~string](status Status) badge {
	return badge{humanize(status), statusTones[string(status)]}
}

func campaignBadge(c *coupon.Campaign, stock coupon.Stock, now time.Time) badge {
	switch {
	case c.Status != coupon.Active:
		return statusBadge(c.Status)
	case !now.Before(c.ValidUntil):
		return badge{"Expired", plain}
	case c.ClaimsPaused:
		return badge{"Claims paused", warning}
	case c.Kind.HasRounds() && c.Rounds[0].Opened(now) && !c.CurrentRound(now).Opened(now):
		return badge{"Between rounds", waiting}
	case c.Kind.HasRounds():
		return roundBadge(c, coupon.RoundProgress{Round: c.CurrentRound(now), Issued: stock.Taken}, now)
	case now.Before(c.ValidFrom):
		return statusBadge(coupon.StateUpcoming)
	case c.Kind.HasSharedCode() && stock.Left() == 0:
		return statusBadge(coupon.StateSoldOut)
	default:
		return badge{"Active", good}
	}
}

func roundBadge(c *coupon.Campaign, round coupon.RoundProgress, now time.Time) badge {
	state := round.State(now)
	switch {
	case state == coupon.StateSoldOut && c.Kind.AnnouncesLater():
		// A full event still takes entries, because refusing them would reveal who has won.
		return badge{"Open, places taken", good}
	case state != coupon.StateClosed && state != coupon.StateFinal:
		return statusBadge(state)
	case c.Kind.AnnouncesLater():
		return badge{"Awaiting results", waiting}
	default:
		return statusBadge(coupon.StateClosed)
	}
}

// winnerBadge is not green for a coupon that its campaign keeps from being used.
func winnerBadge(c *coupon.Campaign, winner coupon.Winner) badge {
	if winner.CouponStatus == coupon.Issued && c.Status != coupon.Active {
		return badge{"Campaign " + strings.ToLower(string(c.Status)), warning}
	}
	return statusBadge(winner.CouponStatus.String())
}

// couponBadge shows the coupon's status or, for an issued coupon that cannot be used, the reason.
func couponBadge(c *coupon.Coupon) badge {
	now := clock.Now()
	switch status, reason := c.StatusAt(now), c.Unusable(coupon.Shopper{}, now); {
	case status != coupon.Issued || reason == "":
		return statusBadge(status.String())
	case reason == coupon.WrongKind:
		return badge{"To use with the partner", plain}
	case c.Unannounced:
		return badge{"Not announced yet", waiting}
	case reason == coupon.CouponNotYetValid:
		return badge{"Not valid yet", waiting}
	default:
		return badge{reasonText(reason), warning}
	}
}
