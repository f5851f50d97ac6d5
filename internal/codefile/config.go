package codefile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/dibs/dibs/coupon"
)

const (
	letterPrefix = "column "
	noColumn     = -1
)

// config is the validated form of Options.
type config struct {
	// key is the field that every row must have: the code, or the id in a list of users.
	key          coupon.ColumnUse
	fields       []coupon.ColumnUse
	overrides    []override
	ignoreRest   bool
	partnerCodes bool
	campaign     *coupon.Campaign
	zone         *time.Location
}

// override is one entry of Options.Map or Options.Ignore.
type override struct {
	parameter, heading string
	use                coupon.ColumnUse
}

func newConfig(options Options) (config, error) {
	zone, err := coupon.LoadZone(options.Campaign.Timetable.TimeZone)
	if err != nil {
		return config{}, fmt.Errorf("the campaign's time zone %w", err)
	}
	fields := options.Kind.Fields()
	cfg := config{key: fields[0], fields: fields, partnerCodes: options.Kind == coupon.FillPool, campaign: options.Campaign, zone: zone}
	for _, mapping := range options.Map {
		colon := strings.LastIndex(mapping, ":")
		field := slices.IndexFunc(cfg.fields, func(use coupon.ColumnUse) bool { return normalize(string(use)) == normalize(mapping[colon+1:]) })
		if colon < 0 || field < 0 {
			return config{}, coupon.Invalid("map", fmt.Sprintf("must be Heading:field, with one of the fields %s", quotedList(cfg.fields)))
		}
		cfg.overrides = append(cfg.overrides, override{"map", trim(mapping[:colon]), cfg.fields[field]})
	}
	for _, heading := range options.Ignore {
		if heading = trim(heading); heading == "*" {
			cfg.ignoreRest = true
		} else {
			cfg.overrides = append(cfg.overrides, override{"ignore", heading, coupon.IgnoredColumn})
		}
	}
	return cfg, nil
}

// matches ignores case, spaces, punctuation and remarks in brackets, as the look-up of known headings does.
func (o override) matches(heading cell) bool {
	key, _ := splitHeading(o.heading)
	return heading.filled() && heading.text == o.heading || key != "" && key == heading.headingKey()
}

// byLetter returns the column that "column C" stands for, or noColumn.
func (o override) byLetter() int {
	letters, found := strings.CutPrefix(strings.ToLower(o.heading), letterPrefix)
	index, err := excelize.ColumnNameToNumber(letters)
	if !found || err != nil {
		return noColumn
	}
	return index - 1
}

// letterName returns "column A" for column 0.
func letterName(index int) string {
	letters, _ := excelize.ColumnNumberToName(index + 1) // no row has more than maxColumns
	return letterPrefix + letters
}

func quotedList[Name ~string](names []Name) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.*q", coupon.MaxNameChars, string(name))
	}
	return strings.Join(quoted, ", ")
}
