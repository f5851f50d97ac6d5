package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
)

type campaignCommands struct {
	clientFlags `embed:""`
	Create      campaignCreate   `cmd:"" help:"Create a campaign from flags, a JSON file or both."`
	List        campaignList     `cmd:"" help:"List the campaigns."`
	Show        campaignShow     `cmd:"" help:"Show a campaign."`
	Edit        campaignEdit     `cmd:"" help:"Change the fields given, and no others."`
	Pause       campaignPause    `cmd:"" help:"Stop claims and redemptions."`
	Resume      campaignResume   `cmd:"" help:"Undo a pause or an end."`
	End         campaignEnd      `cmd:"" help:"Stop a campaign and take it off the public lists."`
	Announce    campaignAnnounce `cmd:"" help:"Close a round and announce its winners now."`
	Stats       campaignStats    `cmd:"" help:"Count a campaign's entries and coupons."`
	Report      campaignReport   `cmd:"" help:"Count entries, coupons and discounts by day."`
	Rounds      campaignRounds   `cmd:"" help:"List the rounds of an event or a drop."`
}

func (campaignCommands) Help() string {
	return examples("dibs campaign list", "dibs campaign stats 1 --json", "dibs campaign pause 1 --claims-only", "dibs campaign announce 1")
}

// campaignArg is the first argument of a command about one campaign.
type campaignArg struct {
	Campaign int64 `arg:"" help:"The campaign's id."`
}

func (s *session) campaign(ctx context.Context, id int64) (client.Campaign, error) {
	return decode[client.Campaign](s.api.GetCampaignWithResponse(ctx, id))
}

type campaignCreate struct {
	campaignFields  `embed:""`
	idempotencyFlag `embed:""`
	dryRunFlag      `embed:""`
}

type dryRunFlag struct {
	DryRun bool `help:"Show the campaign and its rounds as they would be, and save nothing."`
}

// printReminder says that nothing was saved, since a dry run's output looks like that of a real one.
func (d dryRunFlag) printReminder(s *session, err error) error {
	if d.DryRun && err == nil {
		s.printNote("This was a dry run: nothing was saved.")
	}
	return err
}

func (campaignCreate) Help() string {
	return examples(
		`dibs campaign create --kind codes --name "Spring flyer" --prefix SPR \`,
		`    --amount 3000 --currency KRW --total-limit 50,000 --valid-until 2030-05-31`,
		`dibs campaign create --file lunch.json --prefix NOON`)
}

func (c *campaignCreate) Run(ctx context.Context, s *session) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	params := &client.CreateCampaignParams{IdempotencyKey: c.key(), DryRun: c.DryRun}
	return c.printReminder(s, s.showCampaign(s.api.CreateCampaignWithBodyWithResponse(ctx, params, "application/json", bytes.NewReader(body))))
}

type campaignEdit struct {
	campaignArg    `embed:""`
	campaignFields `embed:""`
	dryRunFlag     `embed:""`
}

func (campaignEdit) Help() string {
	return examples("dibs campaign edit 2 --total-limit 80,000 --valid-until 2030-06-30", `dibs campaign edit 2 --closes-at ""`,
		"dibs campaign edit 1 --opens-at 2030-01-05T14:00 --dry-run")
}

func (c *campaignEdit) Run(ctx context.Context, s *session) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	if string(body) == "{}" {
		return errors.New("give a field to change (see --help)")
	}
	var options []client.RequestEditorFn
	if c.DryRun {
		options = append(options, client.AsDryRun())
	}
	return c.printReminder(s, s.showCampaign(s.api.UpdateCampaignWithBodyWithResponse(ctx, c.Campaign, "application/json", bytes.NewReader(body), options...)))
}

type campaignShow campaignArg

func (c *campaignShow) Run(ctx context.Context, s *session) error {
	return s.showCampaign(s.api.GetCampaignWithResponse(ctx, c.Campaign))
}

type campaignPause struct {
	campaignArg `embed:""`
	ClaimsOnly  bool `help:"Stop claims alone, so that coupons already out still redeem."`
}

func (c *campaignPause) Run(ctx context.Context, s *session) error {
	change := client.CampaignInput{Status: new(client.CampaignStatusPAUSED)}
	if c.ClaimsOnly {
		change = client.CampaignInput{ClaimsPaused: new(true)}
	}
	return s.showCampaign(s.api.UpdateCampaignWithResponse(ctx, c.Campaign, change))
}

type campaignResume campaignArg

func (c *campaignResume) Run(ctx context.Context, s *session) error {
	change := client.CampaignInput{Status: new(client.CampaignStatusACTIVE), ClaimsPaused: new(false)}
	return s.showCampaign(s.api.UpdateCampaignWithResponse(ctx, c.Campaign, change))
}

type campaignEnd campaignArg

func (c *campaignEnd) Run(ctx context.Context, s *session) error {
	return s.showCampaign(s.api.UpdateCampaignWithResponse(ctx, c.Campaign, client.CampaignInput{Status: new(client.CampaignStatusENDED)}))
}

func (s *session) showCampaign(got apiResponse, err error) error {
	c, err := decode[client.Campaign](got, err)
	if err != nil {
		return err
	}
	zone, to := zoneOf(c), cmp.Or(c.AppliesTo, new(client.AppliesTo))
	tables := []table{detailTable(table{
		{"Campaign", onlyIf(c.ID != 0, idText(c.ID))},
		{"Name", c.Name},
		{"Description", c.Description},
		{"Kind", string(c.Kind)},
		{"Status", statusText(c)},
		{"Prefix", c.Prefix},
		{"Code", c.Code},
		{"Reward", rewardText(c.Reward, c.Currency)},
		{"Tiers", tiersText(c)},
		{"Currency", c.Currency},
		{"Smallest order", onlyIf(c.MinOrderAmount > 0, moneyText(c.MinOrderAmount, c.Currency))},
		{"Only SKUs", strings.Join(to.SKUs, ", ")},
		{"Only categories", strings.Join(to.Categories, ", ")},
		{"Never SKUs", strings.Join(to.ExcludeSKUs, ", ")},
		{"Never categories", strings.Join(to.ExcludeCategories, ", ")},
		{"Budget", onlyIf(c.Budget > 0, moneyText(c.Budget, c.Currency))},
		{"Stackable", onlyIf(c.Stackable, "yes")},
		{"Delivered by", onlyIf(c.FulfilmentEndpointID != 0, "endpoint "+idText(c.FulfilmentEndpointID))},
		{"Limit", campaignLimitText(c)},
		{"Uses per user", onlyIf(c.Code != "", limitText(c.PerUserLimit))},
		{"Wins per user", onlyIf(c.Code == "", limitText(c.PerUserLimit))},
		{"By lot", onlyIf(c.DrawSeconds > 0, "the first "+web.Count(c.DrawSeconds)+" s")},
		{"Waitlist", limitText(c.Waitlist)},
		{"Segments", strings.Join(c.Segments, ", ")},
		{"Unique phone", onlyIf(c.UniquePhone, "yes")},
		{"Phone region", c.PhoneRegion},
		{"Time zone", c.TimeZone},
		{"Opens", timeText(c.OpensAt, zone)},
		{"Closes", timeText(c.ClosesAt, zone)},
		{"Announced", timeText(c.AnnounceAt, zone)},
		{"Daily until", c.RepeatDailyUntil},
		{"Days", strings.Join(c.RepeatOn, ", ")},
		{"Openings", strings.Join(c.RepeatAt, ", ")},
		{"Valid from", timeText(&c.ValidFrom, zone)},
		{"Expires", timeText(&c.ValidUntil, zone)},
		{"Valid days", onlyIf(c.ValidDays > 0, fmt.Sprint(c.ValidDays))},
	})}
	if len(c.Rounds) > 0 {
		tables = append(tables, roundTable(c, c.Rounds...))
	}
	return show(s, c, tables...)
}

func tiersText(c client.Campaign) string {
	var tiers []string
	for _, tier := range c.Tiers {
		tiers = append(tiers, "up to place "+web.Count(tier.UpTo)+", "+rewardText(tier.Reward, c.Currency))
	}
	return strings.Join(tiers, "; ")
}

func statusText(c client.Campaign) string {
	return string(c.Status) + onlyIf(c.ClaimsPaused, ", claims paused")
}

func campaignLimitText(c client.Campaign) string {
	return limitText(cmp.Or(c.RoundLimit, c.TotalLimit)) + onlyIf(c.RoundLimit != 0, " a round")
}

type campaignList struct{}

func (campaignList) Run(ctx context.Context, s *session) error {
	campaigns, err := listAll[client.Campaign](ctx, func(limit *int64, cursor string) (apiResponse, error) {
		return s.api.ListCampaignsWithResponse(ctx, &client.ListCampaignsParams{Limit: limit, Cursor: cursor})
	})
	if err != nil {
		return err
	}
	return showList(s, campaigns, []string{"ID", "NAME", "KIND", "STATUS", "REWARD", "LIMIT", "EXPIRES"}, func(c client.Campaign) []string {
		return []string{idText(c.ID), c.Name, string(c.Kind), statusText(c), rewardText(c.Reward, c.Currency), campaignLimitText(c), timeText(&c.ValidUntil, zoneOf(c))}
	})
}

type campaignStats campaignArg

func (c *campaignStats) Run(ctx context.Context, s *session) error {
	campaign, err := s.campaign(ctx, c.Campaign)
	if err != nil {
		return err
	}
	stats, err := decode[client.CampaignStats](s.api.GetCampaignStatsWithResponse(ctx, c.Campaign))
	if err != nil {
		return err
	}
	return show(s, stats, detailTable(table{
		{"Entries", web.Count(stats.Entries)},
		{"Issued", web.Count(stats.Issued)},
		{"Used", web.Count(stats.Used)},
		{"Expired", web.Count(stats.Expired)},
		{"Revoked", web.Count(stats.Revoked)},
		{"Discounts", moneyText(stats.DiscountTotal, campaign.Currency)},
		{"Budget left", onlyIf(campaign.Budget > 0, moneyText(campaign.Budget-stats.DiscountTotal, campaign.Currency))},
	}))
}

func (s *session) rounds(ctx context.Context, campaignID int64) (client.Campaign, []client.Round, error) {
	campaign, err := s.campaign(ctx, campaignID)
	if err != nil {
		return campaign, nil, err
	}
	rounds, err := listAll[client.Round](ctx, func(limit *int64, cursor string) (apiResponse, error) {
		return s.api.ListRoundsWithResponse(ctx, campaignID, &client.ListRoundsParams{Limit: limit, Cursor: cursor})
	})
	return campaign, rounds, err
}

func roundTable(campaign client.Campaign, rounds ...client.Round) table {
	zone := zoneOf(campaign)
	return listTable(rounds, []string{"ROUND", "STATE", "ENTRIES", "ISSUED", "LIMIT", "OPENS", "CLOSES", "ANNOUNCED"}, func(r client.Round) []string {
		return []string{
			fmt.Sprint(r.Round), string(r.State), web.Count(r.Entries), web.Count(r.Issued) + onlyIf(r.Promoted > 0, " ("+web.Count(r.Promoted)+" promoted)"), limitText(r.Limit),
			timeText(&r.OpensAt, zone), timeText(&r.ClosesAt, zone), timeText(r.AnnounceAt, zone),
		}
	})
}

type campaignRounds campaignArg

func (c *campaignRounds) Run(ctx context.Context, s *session) error {
	campaign, rounds, err := s.rounds(ctx, c.Campaign)
	if err != nil {
		return err
	}
	return show(s, page[client.Round]{Items: rounds}, roundTable(campaign, rounds...))
}

type campaignAnnounce struct {
	campaignArg `embed:""`
	Round       *int32 `placeholder:"N" help:"Which round, if there are several."`
}

func (c *campaignAnnounce) Run(ctx context.Context, s *session) error {
	campaign, rounds, err := s.rounds(ctx, c.Campaign)
	if err != nil {
		return err
	}
	// An announcement cannot be undone, so the round is never guessed.
	if c.Round == nil && len(rounds) > 1 {
		return fmt.Errorf("campaign %d has %d rounds; choose one with --round", c.Campaign, len(rounds))
	}
	round, err := decode[client.Round](s.api.AnnounceRoundWithResponse(ctx, c.Campaign, *cmp.Or(c.Round, new(int32(1)))))
	if err != nil {
		return err
	}
	return show(s, round, roundTable(campaign, round))
}
