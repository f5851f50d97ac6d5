package coupon

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/text/unicode/norm"
)

const (
	minPhoneDigits = 7
	maxPhoneDigits = 15
	maxPhoneChars  = 40
)

// ComparablePhone returns a stored phone in E.164, or "" if it is none or the campaign does not compare phones.
func (c *Campaign) ComparablePhone(stored string) string {
	if !c.UniquePhone {
		return ""
	}
	return inE164(parsePhone(stored, c.PhoneRegion))
}

// PhoneRegions lists the countries that a campaign's phones can be of.
func PhoneRegions() []string { return slices.Sorted(maps.Keys(phonenumbers.GetSupportedRegions())) }

// parsePhone returns nil for an impossible number. That includes one of only zeros, which the library would not
// normalize.
func parsePhone(raw, region string) *phonenumbers.PhoneNumber {
	number, err := phonenumbers.ParseAndKeepRawInput(strings.Map(dropSeparator, norm.NFKC.String(raw)), region)
	if err != nil || number.GetNationalNumber() == 0 || !phonenumbers.IsPossibleNumber(number) {
		return nil
	}
	return number
}

func inE164(number *phonenumbers.PhoneNumber) string {
	if number == nil {
		return ""
	}
	return phonenumbers.Format(number, phonenumbers.E164)
}

// isLocal reports whether a number was typed without its area code, which would let one phone enter twice.
//
// The library's own test is not enough: it takes Korea's 2345-6789 for 02-345-6789 without its 0. So a number
// without the national prefix must be as long as a mobile one, or be one that is usually written so.
func isLocal(number *phonenumbers.PhoneNumber, region string) bool {
	if phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE_LOCAL_ONLY {
		return true
	}
	if number.GetCountryCodeSource() != phonenumbers.PhoneNumber_FROM_DEFAULT_COUNTRY ||
		strings.HasPrefix(phonenumbers.NormalizeDigitsOnly(number.GetRawInput()), phonenumbers.GetNddPrefixForRegion(region, true)) ||
		phonenumbers.IsValidNumber(number) && phonenumbers.IsNationalPrefixPresentIfRequired(number) {
		return false
	}
	mobile := phonenumbers.GetExampleNumberForType(region, phonenumbers.MOBILE)
	return len(phonenumbers.GetNationalSignificantNumber(number)) < len(phonenumbers.GetNationalSignificantNumber(mobile))
}

func looksLikePhone(raw string) bool {
	digits := 0
	for _, r := range norm.NFKC.String(raw) {
		if unicode.IsDigit(r) {
			digits++
		} else if dropSeparator(r) >= 0 && !strings.ContainsRune("+.()/", r) {
			return false
		}
	}
	return digits >= minPhoneDigits && digits <= maxPhoneDigits
}
