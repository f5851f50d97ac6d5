package cli

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dibs/dibs/api/web"
	"github.com/dibs/dibs/client"
	"github.com/dibs/dibs/coupon"
)

type drawCommands struct {
	publicFlags `embed:"" group:"Server"`
	Verify      drawVerify `cmd:"" help:"Work out a user's result from a round's public record."`
}

func (drawCommands) Help() string {
	return examples("dibs draw verify 1 u-1042", "dibs draw verify 1 u-1042 --round 2 --url https://dibs.shop.example --commitment 9f86d0…")
}

type drawVerify struct {
	campaignArg `embed:""`
	User        string `arg:"" help:"The user's id, exactly as the shop has it."`
	Round       int32  `default:"1" placeholder:"N" help:"The round."`
	Commitment  string `placeholder:"HEX" help:"The commitment that you noted before the round opened. Without it, you trust the server that it has not changed."`
}

// publicFlags are those of a command that needs no key.
type publicFlags struct {
	URL  string `name:"url" placeholder:"URL" help:"The server. By default, that of dibs dev."`
	Data string `type:"path" placeholder:"DIR" help:"The --data of dibs dev, if it was given one."`
	JSON bool   `name:"json" help:"Print JSON, for scripts."`
}

// ProvideSession is called by kong to supply the *session argument of a subcommand's Run.
func (f publicFlags) ProvideSession(t terminal) (*session, error) {
	profile, _ := readDevProfile(f.Data) // without it, the default URL is tried
	api, err := client.NewClientWithResponses(cmp.Or(strings.TrimSpace(f.URL), profile.url(), defaultURL), client.WithHTTPClient(newRetryingClient()))
	if err != nil {
		return nil, fmt.Errorf("DIBS_URL: %w", err)
	}
	return &session{terminal: t, api: api, json: f.JSON}, nil
}

// ticketCheck is what a round's public record says of one user.
type ticketCheck struct {
	Ticket string `json:"ticket"`
	Wins   bool   `json:"wins"`
	Why    string `json:"why"`
}

func (c *drawVerify) Run(ctx context.Context, s *session) error {
	draw, err := decode[client.Draw](s.api.GetDrawWithResponse(ctx, c.Campaign, c.Round))
	if err != nil {
		return err
	}
	check, err := checkTicket(draw, cmp.Or(strings.TrimSpace(c.Commitment), draw.Commitment), c.User)
	if err != nil {
		return err
	}
	result := "does not win"
	if check.Wins {
		result = "wins"
	}
	return show(s, check, detailTable(table{
		{"Commitment", draw.Commitment + ", which the seed fits"},
		{"Seed", draw.Seed},
		{"Entrants", web.Count(draw.Entrants)},
		{"Last winning ticket", draw.LastWinningTicket},
		{"The user's ticket", check.Ticket},
		{"The ticket", result},
		{"Why", check.Why},
		{"It counts", "only for an entry before " + timeText(&draw.EndsAt, time.Local) + "; later ones are ranked by arrival"},
	}))
}

// checkTicket fails unless the record's seed is the one that was committed to.
func checkTicket(draw client.Draw, commitment, userID string) (none ticketCheck, err error) {
	if draw.Seed == "" {
		return none, fmt.Errorf("the round has not been announced. Note its commitment, and give it as --commitment afterwards: %s", draw.Commitment)
	}
	outcome, err := outcomeOf(draw)
	if err != nil {
		return none, err
	}
	if !strings.EqualFold(outcome.Seed.Commitment(), commitment) {
		return none, errors.New("the draw does not check out: its seed does not fit the commitment")
	}
	ticket := outcome.Seed.Lot().Ticket(userID)
	check := ticketCheck{Ticket: ticket.String(), Wins: outcome.Wins(ticket), Why: "it is above the last winning ticket"}
	switch {
	case slices.Contains(outcome.PassedOver, ticket):
		check.Why = "it was passed over: the user could not win again, or was disqualified"
	case slices.Contains(outcome.Promoted, ticket):
		check.Why = "it was promoted from the waitlist"
	case check.Wins:
		check.Why = "it is not above the last winning ticket"
	case outcome.LastWinning == nil:
		check.Why = "no ticket has won"
	}
	return check, nil
}

func outcomeOf(draw client.Draw) (outcome coupon.DrawOutcome, err error) {
	parse := func(text string) (ticket coupon.Ticket) {
		if decoded, _ := hex.DecodeString(text); len(text) != 2*len(ticket) || copy(ticket[:], decoded) != len(ticket) {
			err = errors.New("the draw does not check out: its record has a value that is not 32 bytes in hex")
		}
		return ticket
	}
	parseAll := func(texts *[]string) (tickets []coupon.Ticket) {
		for _, text := range *cmp.Or(texts, new([]string)) {
			tickets = append(tickets, parse(text))
		}
		return tickets
	}
	outcome = coupon.DrawOutcome{Seed: coupon.Seed(parse(draw.Seed)), PassedOver: parseAll(draw.PassedOver), Promoted: parseAll(draw.Promoted)}
	if draw.LastWinningTicket != "" {
		outcome.LastWinning = new(parse(draw.LastWinningTicket))
	}
	return outcome, err
}
