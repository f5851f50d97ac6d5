package codefile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dibs/dibs/coupon"
)

// Nearly any title, total or note is a valid code once its spaces are dropped. Imported by
// mistake, it would be a code that anyone can guess. This file tells them from codes.

// maxGroupLength is the longest group in a code that is written as ABCD 1234 EFGH.
const maxGroupLength = 5

var (
	totalWords = wordSet(`total, totals, subtotal, grand total, total count, total codes, sum, count,
		합계, 총계, 소계, 누계, 총합, 총합계, 전체 합계, 합계 금액, 총 수량, 총 건수, 계`)
	defaultHeading = regexp.MustCompile(`^(?i:column|sheet|table|field|시트|열) ?\d\d?$`)
	// countedTotal matches "Total: 8", "8 codes" and "총 8건", but not TOTAL10.
	countedTotal = regexp.MustCompile(`(?i)^(?:(?:(?:grand |sub)?totals?|sum|count)[ :=(]+[\d,]+ *\pL*\)?|` +
		`(?:총|합계|총계|소계|전체)[ :(]*[\d,]+ *[건개장매명원]?\)?|[\d,]+ +(?:codes|coupons|vouchers|users|rows|records|items)|[\d,]+ *[건개장매명])$`)
)

func totalLabel(text string) bool {
	if hasDigit(text) {
		return !plainASCII(text) && !strings.Contains(text, "@") && countedTotal.MatchString(text)
	}
	return len(text) < 20 && !strings.ContainsAny(text, "'_") && totalWords[normalize(text)]
}

// isKeyHeading reports whether a text is one of the headings of codes, or of user ids.
func isKeyHeading(text string, key coupon.ColumnUse) bool {
	return !hasDigit(text) && cell{text: text}.meaning().use == key
}

// evenlyGrouped reports whether the text is in groups of one length and one case, as in ABCD 1234 EF.
func evenlyGrouped(text string) bool {
	groups := strings.Fields(text)
	if len(groups) < 2 || text != strings.ToUpper(text) && text != strings.ToLower(text) {
		return false
	}
	length := len(groups[0])
	return length <= maxGroupLength && len(groups[len(groups)-1]) <= length && plainASCII(strings.Join(groups, "")) &&
		!strings.Contains(text, "-") && !slices.ContainsFunc(groups[:len(groups)-1], func(group string) bool { return len(group) != length })
}

// severalWords reports whether the value has spaces other than those of a code in groups.
func (c cell) severalWords() bool {
	return strings.ContainsFunc(c.text, unicode.IsSpace) && (!hasDigit(c.text) || !evenlyGrouped(c.text))
}

func (c cell) hasUncasedLetter() bool {
	return strings.ContainsFunc(c.text, func(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Lo, r) })
}

func (c cell) lowerCaseWord() bool {
	return !hasDigit(c.text) && strings.ContainsFunc(c.text, unicode.IsLower)
}

// titleLines returns the last of the lines at the top of a list that are written unlike the rest, or 0.
func titleLines(top []record, key coupon.ColumnUse) (line int64) {
	traits := []func(cell) bool{cell.severalWords, cell.hasUncasedLetter}
	if key == coupon.CodeColumn {
		traits = append(traits, cell.lowerCaseWord)
	}
	firstCode := slices.IndexFunc(top, func(row record) bool { return row.first().codeLike() && !row.first().hasUncasedLetter() })
	for i, row := range top[:len(top)-1] {
		body := top[max(firstCode, i+1):]
		odd := slices.ContainsFunc(traits, func(trait func(cell) bool) bool {
			return trait(row.first()) && 2*countOf(body, func(row record) bool { return trait(row.first()) }) < len(body)
		})
		odd = odd || defaultHeading.MatchString(row.first().text) || !allDigits(row.first().text) && isTime(row.first())
		// An unknown heading shows by lacking a digit or an @ that every value below it has.
		for _, has := range []func(string) bool{hasDigit, func(text string) bool { return strings.Contains(text, "@") }} {
			odd = odd || (len(body) > 1 || has("@")) && !has(row.first().text) && !slices.ContainsFunc(body, func(row record) bool {
				return !has(row.first().text) && !totalLabel(row.first().text)
			})
		}
		if !odd || row.first().exact {
			break
		}
		line = row.line
	}
	return line
}

// notKeyProblem says why a row is a title, a total or a note, even if its cell would parse as a key. Otherwise it returns "".
func (p *rowParser) notKeyProblem(row record) string {
	key := row.at(p.keyColumn)
	switch {
	case row.line <= p.titleLines:
		return "the row looks like a title or a heading: remove it or, if it is a " + p.keyName() + ", put the heading " + p.keyHeading() + " above it"
	case key.exact:
		return ""
	case (totalLabel(key.text) || allDigits(key.text) && totalLabel(row.first().text)) && !p.hasStatus(row):
		return p.looksLike("a total")
	case isKeyHeading(key.text, p.key) && !p.hasStatus(row):
		return p.looksLike("a heading")
	case p.key == coupon.CodeColumn && p.unlikeTheCodes(row) && !p.hasStatus(row):
		return p.looksLike("a label or a sum, unlike the codes around it")
	case plainASCII(key.text) || !key.severalWords() || p.key == coupon.CodeColumn && hasBreakOrTab(key.text):
		return ""
	case p.oneColumn && !p.partnerCodes && (p.key == coupon.UserColumn || twoValues(key.text)):
		return "the row seems to hold two values with a space between them: put each in a column with a heading or, if it is one " +
			p.keyName() + `, write it as ="…"`
	case p.spacesAreRare && row.singleValue() && countOf(strings.Fields(key.text), func(part string) bool { return !hasDigit(part) }) > 1:
		return p.looksLike("a title or a note")
	}
	return ""
}

func (p *rowParser) looksLike(what string) string {
	return "the row looks like " + what + ": remove it or, if it is a " + p.keyName() + `, write it as ="…"`
}

// codeLengths returns the lengths of the codes at the top that mix capitals and digits, or nil unless most do.
func codeLengths(top []record, keyColumn int) map[int]bool {
	lengths, count := map[int]bool{}, 0
	for _, row := range top {
		if key := row.at(keyColumn); key.codeLike() && !allDigits(key.text) && key.text == strings.ToUpper(key.text) {
			lengths[len(key.text)] = true
			count++
		}
	}
	if 2*count <= len(top) {
		return nil
	}
	return lengths
}

// unlikeTheCodes finds the heading of a section, and a total in any language. A random code may have
// only digits or only letters by chance, but then it has the length and the case of the others.
func (p *rowParser) unlikeTheCodes(row record) bool {
	key := row.at(p.keyColumn)
	if hasDigit(key.text) {
		return p.codeLengths != nil && allDigits(key.text) && key.amountLike() && !p.codeLengths[len(key.text)]
	}
	_, isStatus := statusWords[normalize(key.text)]
	return isStatus && row.singleValue() || p.codeLengths != nil && key.lowerCaseWord() && !key.severalWords()
}

// hasStatus reports whether the row has a known status, which a row of totals or headings does not.
func (p *rowParser) hasStatus(row record) bool {
	return slices.ContainsFunc(p.readers, func(field fieldReader) bool {
		_, known := statusWords[normalize(row.at(field.index).text)]
		return field.use == coupon.StatusColumn && known
	})
}

// twoValues reports whether the text begins with a whole code, or goes on with something that is
// written unlike a part of one.
func twoValues(text string) bool {
	parts := strings.Fields(text)
	if len(parts) < 2 || parts[1] == "-" {
		return false
	}
	first, rest := parts[0], strings.Join(parts[1:], "")
	return hasDigit(first) && len(first) > maxGroupLength || strings.ContainsAny(rest, "-_@") ||
		first == strings.ToUpper(first) && rest != strings.ToUpper(rest)
}
