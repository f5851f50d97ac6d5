package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/oapi-codegen/nullable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dibs/dibs/client"
)

// maxFileBytes is not below the server's limit for a body. It keeps a wrong file from filling memory.
const maxFileBytes = 1 << 20

// campaignFields are the API's campaign fields as flags. The server validates their values.
type campaignFields struct {
	File        string               `short:"f" type:"path" placeholder:"FILE" help:"The fields as the API's JSON; - for standard input. Flags override it. Tiers need it."`
	Kind        *client.CampaignKind `placeholder:"KIND" help:"event, drop, codes or shared."`
	Name        *string              `placeholder:"TEXT" help:"What people call it."`
	Description *string              `placeholder:"TEXT" help:"What participants read about it."`
	Prefix      *string              `placeholder:"ABC" help:"1 to 5 letters or digits that start its codes."`
	Code        *string              `placeholder:"CODE" help:"The public code of a shared campaign."`

	Percent              *percent `group:"Reward" xor:"reward" placeholder:"N" help:"A percentage off."`
	MaxAmount            int64    `group:"Reward" placeholder:"N" help:"The most that --percent or --free-shipping takes off."`
	Amount               *int64   `group:"Reward" xor:"reward" placeholder:"N" help:"A sum off. All sums are in minor units, such as cents."`
	FreeShipping         bool     `group:"Reward" xor:"reward" help:"Shipping off."`
	Balance              *int64   `group:"Reward" xor:"reward" placeholder:"N" help:"A gift card that starts with this sum."`
	PartnerCode          bool     `group:"Reward" xor:"reward" help:"Another company's code, from the pool that dibs codes pool fills."`
	SKU                  *string  `group:"Reward" xor:"reward" name:"sku" placeholder:"SKU" help:"An item to give."`
	Quantity             *int64   `group:"Reward" placeholder:"N" help:"How many of --sku; 1 by default."`
	Currency             *string  `group:"Reward" placeholder:"KRW" help:"An ISO 4217 code."`
	MinOrderAmount       *int64   `group:"Reward" placeholder:"N" help:"The smallest order that it applies to."`
	Stackable            *bool    `group:"Reward" negatable:"" help:"Let it share an order with other campaigns' coupons."`
	FulfilmentEndpointID *int64   `group:"Reward" name:"fulfilment-endpoint-id" placeholder:"ID" help:"The endpoint that delivers it; 0 for none."`

	SKUs              *[]string `group:"Items" name:"skus" placeholder:"A,B" help:"Only lines with one of these SKUs, or of --categories. These four flags replace all four lists."`
	Categories        *[]string `group:"Items" placeholder:"A,B" help:"Only lines in one of these categories, or with one of --skus."`
	ExcludeSKUs       *[]string `group:"Items" name:"exclude-skus" placeholder:"A,B" help:"Never lines with these SKUs."`
	ExcludeCategories *[]string `group:"Items" placeholder:"A,B" help:"Never lines in these categories."`

	Budget       *int64    `group:"Limits" placeholder:"N" help:"The most discount in all; -1 for no budget."`
	TotalLimit   *int64    `group:"Limits" placeholder:"N" help:"Coupons in all; -1 for no limit."`
	RoundLimit   *int64    `group:"Limits" placeholder:"N" help:"Winners in each daily round."`
	PerUserLimit *int64    `group:"Limits" placeholder:"N" help:"Uses of a shared code, or wins in all rounds, per user; -1 for no limit."`
	DrawSeconds  *int64    `group:"Limits" placeholder:"N" help:"Rank an event's entrants of the first N seconds by lot."`
	Waitlist     *int64    `group:"Limits" placeholder:"N" help:"Runners-up that an event's round keeps."`
	Segments     *[]string `group:"Limits" placeholder:"A,B" help:"Only users in one of these segments; empty for all."`
	UniquePhone  *bool     `group:"Limits" negatable:"" help:"Allow one entry per phone number a round."`
	PhoneRegion  *string   `group:"Limits" placeholder:"KR" help:"The region of numbers without a country code."`

	TimeZone         *string   `group:"Times" placeholder:"ZONE" help:"The zone of times such as 2030-01-04T13:00, and of dates."`
	ValidFrom        *string   `group:"Times" placeholder:"TIME" help:"When its coupons can first be redeemed."`
	ValidUntil       *string   `group:"Times" placeholder:"TIME" help:"When they expire. A date includes that day."`
	ValidDays        *int32    `group:"Times" placeholder:"N" help:"End each coupon N days after it reaches its owner; 0 for no such end."`
	OpensAt          *string   `group:"Times" placeholder:"TIME" help:"When round 1 opens. On a running daily campaign: the new time of day, and the first date that it applies to."`
	ClosesAt         *string   `group:"Times" placeholder:"TIME" help:"When that round closes; empty for the default."`
	AnnounceAt       *string   `group:"Times" placeholder:"TIME" help:"When that round of an event is announced."`
	RepeatDailyUntil *string   `group:"Times" placeholder:"DATE" help:"The last day on which a round opens; empty for one round."`
	RepeatOn         *[]string `group:"Times" placeholder:"MON,FRI" help:"The weekdays on which rounds open; empty for all."`
	RepeatAt         *[]string `group:"Times" placeholder:"10:00,14:00" help:"The times at which rounds open in each day; empty for that of --opens-at."`
}

// body merges the flags into the file's JSON. Unknown fields are sent too, so that the server reports them.
func (f *campaignFields) body() ([]byte, error) {
	reward, err := f.reward()
	if err != nil {
		return nil, err
	}
	input := client.CampaignInput{
		Kind: f.Kind, Name: f.Name, Description: f.Description, Prefix: f.Prefix, Code: f.Code,
		Reward: reward, Currency: f.Currency, MinOrderAmount: f.MinOrderAmount, Stackable: f.Stackable,
		FulfilmentEndpointID: nullIfZero(f.FulfilmentEndpointID),
		TotalLimit:           f.TotalLimit, RoundLimit: f.RoundLimit, PerUserLimit: f.PerUserLimit,
		UniquePhone: f.UniquePhone, PhoneRegion: f.PhoneRegion,
		TimeZone: f.TimeZone, ValidFrom: f.ValidFrom, ValidUntil: f.ValidUntil, OpensAt: f.OpensAt, AnnounceAt: f.AnnounceAt,
		ValidDays: nullIfZero(f.ValidDays), ClosesAt: nullIfZero(f.ClosesAt), RepeatDailyUntil: nullIfZero(f.RepeatDailyUntil),
		DrawSeconds: f.DrawSeconds, Waitlist: f.Waitlist, Segments: listField(f.Segments), RepeatOn: listField(f.RepeatOn), RepeatAt: listField(f.RepeatAt),
	}
	if f.Budget != nil {
		input.Budget.Set(*f.Budget)
	}
	if cmp.Or(f.SKUs, f.Categories, f.ExcludeSKUs, f.ExcludeCategories) != nil {
		list := func(names *[]string) []string { return *cmp.Or(names, new([]string)) }
		input.AppliesTo.Set(client.AppliesTo{SKUs: list(f.SKUs), Categories: list(f.Categories), ExcludeSKUs: list(f.ExcludeSKUs), ExcludeCategories: list(f.ExcludeCategories)})
	}
	flags, err := json.Marshal(input)
	if err != nil || f.File == "" {
		return flags, err
	}
	fields, err := readFields(f.File, "a campaign")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(flags, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

func (f *campaignFields) reward() (*client.Reward, error) {
	switch {
	case f.MaxAmount != 0 && f.Percent == nil && !f.FreeShipping:
		return nil, errors.New("--max-amount needs --percent or --free-shipping, since the flags replace the whole reward")
	case f.Quantity != nil && f.SKU == nil:
		return nil, errors.New("--quantity needs --sku, since the flags replace the whole reward")
	case f.Percent != nil:
		return &client.Reward{Type: client.RewardTypeDISCOUNTRATE, Percent: float64(*f.Percent), MaxAmount: f.MaxAmount}, nil
	case f.Amount != nil:
		return &client.Reward{Type: client.RewardTypeDISCOUNTAMOUNT, Amount: *f.Amount}, nil
	case f.FreeShipping:
		return &client.Reward{Type: client.RewardTypeFREESHIPPING, MaxAmount: f.MaxAmount}, nil
	case f.Balance != nil:
		return &client.Reward{Type: client.RewardTypeBALANCE, Amount: *f.Balance}, nil
	case f.PartnerCode:
		return &client.Reward{Type: client.RewardTypePARTNERCODE}, nil
	case f.SKU != nil:
		return &client.Reward{Type: client.RewardTypeITEMGIFT, SKU: *f.SKU, Quantity: *cmp.Or(f.Quantity, new(int64(1)))}, nil
	default:
		return nil, nil
	}
}

// nullIfZero turns a zero value into JSON null, which clears the field. A nil pointer omits it.
func nullIfZero[Value comparable](value *Value) (field nullable.Nullable[Value]) {
	var empty Value
	switch {
	case value == nil:
	case *value == empty:
		field.SetNull()
	default:
		field.Set(*value)
	}
	return field
}

// listField omits a list that was not given. An empty one clears the field.
func listField(list *[]string) (field nullable.Nullable[[]string]) {
	if list != nil {
		field.Set(*list)
	}
	return field
}

func readFields(path, what string) (fields map[string]json.RawMessage, err error) {
	file, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Editors on Windows put a byte-order mark first.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return nil, fmt.Errorf("%s is not %s as a JSON object: %w", file.Name(), what, err)
	}
	return fields, nil
}

func openInput(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}
