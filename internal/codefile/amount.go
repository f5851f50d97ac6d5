package codefile

import (
	"regexp"
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/unicode/norm"

	"github.com/dibs/dibs/coupon"
)

var (
	// amountWithUnit splits "-$1,000.50" and "5000원" into a sign, a unit on either side, and the number.
	amountWithUnit = regexp.MustCompile(`^(-?) ?([^\d.,-]*)(-?)([\d.,](?:[\d., ]*\d)?)(\D*)$`)
	// decimalComma matches at most two decimals, so that it cannot match a comma between thousands.
	decimalComma = regexp.MustCompile(`^(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d\d?$`)
	emptyCents   = regexp.MustCompile(`\.00?$`)
	minorUnits   = regexp.MustCompile(`(?i)cent|pence|minor|천 ?원|만 ?원|1,?000`)

	currencyWords = map[string]string{"원": "KRW", "WON": "KRW", "円": "JPY", "元": "CNY"}
)

// meansCurrency reports whether a code, a symbol or a word can mean the given currency. An empty one can.
func meansCurrency(unit, code string) bool {
	unit = strings.ToUpper(trim(norm.NFKC.String(unit)))
	symbol, _ := currency.GetSymbol(code, currency.NewLocale("en"))
	// The symbol of CAD is CA$, but Canadians write $.
	return unit == "" || unit == code || unit == symbol || unit == strings.TrimLeft(symbol, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ||
		currencyWords[unit] == code || unit == "US$" && code == "USD"
}

// whyNoAmounts says why a column cannot give amounts, or returns "".
func whyNoAmounts(c *column, campaign *coupon.Campaign) string {
	_, remark := splitHeading(c.heading.text)
	otherCurrency := func(unit string) bool {
		named := currency.IsValid(strings.ToUpper(unit)) || currencyWords[unit] != "" || strings.ContainsAny(unit, "$€£¥₩")
		return named && !meansCurrency(unit, campaign.Currency)
	}
	switch {
	case c.use == coupon.BalanceColumn && !campaign.Reward.IsCard():
		return "gives balances, while the campaign's reward is " + string(campaign.Reward.Type) + " and not a gift card"
	case !campaign.Reward.Type.HasAmount():
		return "gives amounts, while the campaign's reward is " + string(campaign.Reward.Type) + " and has none"
	case strings.Contains(normalize(c.heading.text), "%") || strings.Contains(normalize(c.heading.text), "percent") || strings.Contains(c.heading.text, "할인율"):
		return "gives percentages, not amounts"
	case otherCurrency(remark) || minorUnits.MatchString(remark):
		return "is not in whole " + campaign.Currency + ", the campaign's currency: convert it, and rename it"
	}
	return ""
}

// amountLike is true for 25000 and $10, but not for a number that looks like a code: long, or padded with zeros.
func (c cell) amountLike() bool {
	const longestAmount = 7
	if allDigits(c.text) {
		return c.text[0] != '0' && len(c.text) <= longestAmount
	}
	_, err := coupon.ParseCode(c.text)
	parts := amountWithUnit.FindStringSubmatch(c.text)
	if parts == nil {
		return false
	}
	unit := trim(parts[2] + parts[5])
	return err != nil || parts[1] != "" || currency.IsValid(unit) || currencyWords[unit] != ""
}

// parseAmount reads an amount in major units. mayBeNegative is for Shopify, which writes discounts as negative.
func parseAmount(value cell, code string, mayBeNegative bool) parsedCell {
	if value.blank() {
		return parsedCell{}
	}
	sum := parseSum(value, code)
	if sum.problem == "" && (sum.number == 0 || sum.number < 0 && !mayBeNegative) {
		return parsedCell{problem: "must be above 0, or empty for the campaign's amount"}
	}
	sum.number = max(sum.number, -sum.number)
	return sum
}

// noBalance stands for an empty cell, or a file without balances.
const noBalance = -1

// parseBalance reads what is left on a gift card, in major units.
func parseBalance(value cell, code string) parsedCell {
	if value.blank() {
		return parsedCell{number: noBalance}
	}
	sum := parseSum(value, code)
	if sum.number < 0 {
		return parsedCell{problem: "must not be below 0"}
	}
	return sum
}

// setBalance makes what is left on a card the amount that it starts with in Dibs. Its number of uses says nothing
// about that, and a guess would give money away or take it.
func (p *rowParser) setBalance(card *coupon.ImportRow, balance, uses int64) (problem string) {
	switch live := card.Status == coupon.Issued; {
	case balance > 0 && card.Status == coupon.Used:
		return "the card is marked as used, and has a balance: correct one, or leave the status out with ignore"
	case balance > 0:
		card.Own.Amount = balance
	case balance == 0:
		card.Status = coupon.Used
	case live && p.field(coupon.BalanceColumn) != nil:
		return "the balance is missing: write what is left on the card, or 0"
	case live && uses > 0:
		return "the card has been used, and the file does not say what is left on it: add a column balance"
	}
	return ""
}

func parseSum(value cell, code string) parsedCell {
	if damage := value.findDamage(); damage != "" && damage != damageDecimal {
		return parsedCell{problem: damage}
	}
	parts := amountWithUnit.FindStringSubmatch(trim(norm.NFKC.String(value.text)))
	if parts == nil {
		return parsedCell{problem: "must be a sum in " + code + ", such as 5000 or 4.50"}
	}
	for _, unit := range []string{value.unit, parts[2], parts[5]} {
		if strings.Contains(unit, "%") {
			return parsedCell{problem: "is a percentage, not a sum in " + code}
		}
		if !meansCurrency(unit, code) {
			return parsedCell{problem: "has another currency or other text beside its number, and so is not in " + code + ", the campaign's currency"}
		}
	}
	number, decimals := parts[4], coupon.Decimals(code)
	if decimalComma.MatchString(number) {
		number = strings.NewReplacer(".", "", ",", ".").Replace(number)
	}
	if decimals == 0 {
		number = emptyCents.ReplaceAllString(number, "")
	}
	if decimals > 0 && strings.Count(number, ",") == 1 && !strings.Contains(number, ".") {
		return parsedCell{problem: "has a comma that could set off thousands or decimals: write a point before the decimals, and no comma"}
	}
	amount, err := coupon.ParseNumber(number, decimals)
	switch {
	case err != nil:
		return parsedCell{problem: err.Error()}
	case parts[1]+parts[3] != "":
		return parsedCell{number: -amount}
	}
	return parsedCell{number: amount}
}
