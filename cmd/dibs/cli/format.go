package cli

import (
	"fmt"
	"strconv"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
)

// idText is empty for 0.
func idText(id int64) string { return onlyIf(id != 0, strconv.FormatInt(id, 10)) }

func onlyIf(applies bool, text string) string {
	if !applies {
		return ""
	}
	return text
}

func limitText(limit int64) string {
	if limit < 0 {
		return "unlimited"
	}
	return onlyIf(limit > 0, web.Count(limit))
}

// timeText is empty for nil.
func timeText(at *time.Time, zone *time.Location) string {
	if at == nil {
		return ""
	}
	return at.In(zone).Format(time.DateTime + " MST")
}

// zoneOf returns the campaign's time zone, in which its times are shown.
func zoneOf(campaign client.Campaign) *time.Location {
	zone, err := time.LoadLocation(campaign.TimeZone)
	if err != nil {
		return time.UTC // a server's zone data may be newer than ours
	}
	return zone
}

// moneyText writes minor units as people read them: 1250 EUR is 12.50 EUR.
func moneyText(minor int64, currency string) string {
	return web.Major(minor, currency) + " " + currency
}

func rewardText(reward client.Reward, currency string) string {
	atMost := onlyIf(reward.MaxAmount > 0, ", at most "+moneyText(reward.MaxAmount, currency))
	//exhaustive:enforce
	switch reward.Type {
	case client.RewardTypeDISCOUNTRATE:
		return fmt.Sprintf("%g%% off", reward.Percent) + atMost
	case client.RewardTypeFREESHIPPING:
		return "free shipping" + atMost
	case client.RewardTypeBALANCE:
		return moneyText(reward.Amount, currency) + " gift card"
	case client.RewardTypeDISCOUNTAMOUNT:
		return moneyText(reward.Amount, currency) + " off"
	case client.RewardTypeITEMGIFT:
		return fmt.Sprintf("%d x %s", reward.Quantity, reward.SKU)
	case client.RewardTypePARTNERCODE:
		return "a partner's code"
	default:
		return string(reward.Type)
	}
}
