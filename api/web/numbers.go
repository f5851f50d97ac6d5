package web

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/dibs/dibs/coupon"
)

var english = message.NewPrinter(language.English)

// Count writes a number with commas between its thousands.
func Count(number int64) string { return english.Sprintf("%d", number) }

// Major writes an amount of minor units in major ones, as in 1,234.50. It does not use
// currency.Formatter, which refuses the codes outside ISO 4217 that older campaigns may have.
func Major(amount int64, currency string) string {
	decimals := coupon.Decimals(currency)
	if decimals == 0 {
		return Count(amount)
	}
	if amount < 0 {
		return "-" + Major(-amount, currency)
	}
	unit := int64(math.Pow10(decimals))
	return fmt.Sprintf("%s.%0*d", Count(amount/unit), decimals, amount%unit)
}

// Decimal is Major without commas, for files.
func Decimal(amount int64, currency string) string {
	return strings.ReplaceAll(Major(amount, currency), ",", "")
}

// Money writes an amount with its currency.
func Money(amount int64, currency string) string {
	return Major(amount, currency) + "\u00a0" + currency
}

// Percent writes a percentage with as many decimals as it has.
func Percent(percent float64) string { return strconv.FormatFloat(percent, 'f', -1, 64) + "%" }

// GroupCode splits a generated code into groups of five for reading. It can be redeemed in that form too.
func GroupCode(code string) string {
	characters := []rune(code)
	if len(characters) != coupon.GeneratedLength {
		return code
	}
	var groups []string
	for group := range slices.Chunk(characters, 5) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, "-")
}
