package codefile

import (
	"encoding/xml"
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	// firstRounded is the smallest number with more digits than the 15 that a spreadsheet keeps.
	firstRounded = 1e15
	// These two are Excel's own limits.
	maxFormatBytes = 255
	maxStyles      = 1 << 16
)

// style is what a cell's formatting says about its value.
type style struct {
	format numberFormat
	// quoted says that the value was entered after an apostrophe.
	quoted bool
}

// numberFormat is how a whole number is shown. The zero value shows just its digits.
type numberFormat struct {
	// pattern is the format's own text, with padDigit and optionalDigit where digits go.
	pattern string
	damage  string
}

// XML cannot carry these characters, so no format's text has them.
const (
	padDigit      = '\x00'
	optionalDigit = '\x01'
)

// formatToken matches quoted text, a bracketed colour or locale, an escape, or one character.
var formatToken = regexp.MustCompile(`(?s)"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|.`)

func readStyles(parts archive, name string) ([]style, error) {
	var styles []style
	custom := map[string]numberFormat{}
	section := ""
	err := parts.walkSmall(name, func(element xml.StartElement) {
		switch tag, id := element.Name.Local, attribute(element, "numFmtId"); {
		case tag == "numFmts" || tag == "cellStyleXfs" || tag == "cellXfs" || tag == "dxfs":
			section = tag
		case tag == "numFmt" && section == "numFmts" && len(custom) < maxStyles:
			if code := attribute(element, "formatCode"); len(code) <= maxFormatBytes {
				custom[id] = parseFormat(code)
			}
		case tag == "xf" && section == "cellXfs" && len(styles) < maxStyles:
			format, found := custom[id]
			if !found {
				format = builtInFormat(id)
			}
			quoted, _ := strconv.ParseBool(attribute(element, "quotePrefix"))
			styles = append(styles, style{format, quoted})
		}
	})
	return styles, err
}

func builtInFormat(id string) numberFormat {
	switch n, _ := strconv.Atoi(id); {
	case n == 11 || n == 48:
		return numberFormat{damage: damageRounded}
	case n >= 14 && n <= 22, n >= 27 && n <= 36, n >= 45 && n <= 47, n >= 50 && n <= 58:
		return numberFormat{damage: damageDate}
	}
	return numberFormat{}
}

// parseFormat keeps the padding and the text of a format such as 000000 or "VIP"-0000. Thousands
// separators and decimals mark a quantity's format, which adds nothing to an identifier.
func parseFormat(code string) numberFormat {
	var pattern strings.Builder
	quantity := false
	for _, token := range formatToken.FindAllString(code, -1) {
		if token == ";" {
			break
		}
		switch first := token[0]; {
		case first == '"':
			pattern.WriteString(strings.Trim(token, `"`))
		case first == '\\':
			pattern.WriteString(token[1:])
		case first == '[' || first == '_' || first == '*':
		case first == '0':
			pattern.WriteByte(padDigit)
		case first == '#' || first == '?' || first == '@' || strings.EqualFold(token, "general"):
			pattern.WriteByte(optionalDigit)
		case first == '.' || first == ',' || first == '%':
			quantity = true
		case first == 'E' || first == 'e':
			return numberFormat{damage: damageRounded}
		case strings.ContainsAny(token, "ymdhsYMDHS"):
			return numberFormat{damage: damageDate}
		default:
			pattern.WriteString(token)
		}
	}
	if quantity {
		return numberFormat{}
	}
	return numberFormat{pattern: pattern.String()}
}

func (s style) text(text string) cell {
	if s.quoted {
		return cell{text: text, exact: true}
	}
	return textCell(text)
}

// number returns a stored number as its cell shows it.
func (s style) number(stored string) cell {
	value, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return textCell(stored)
	case s.format.damage != "":
		return cell{damage: s.format.damage}
	case math.Abs(value) >= firstRounded:
		return cell{damage: damageRounded}
	case value != math.Trunc(value):
		return cell{damage: damageDecimal}
	case value < 0:
		return cell{text: strconv.FormatInt(int64(value), 10)}
	}
	return cell{text: s.format.show(strconv.FormatInt(int64(value), 10))}
}

// show fills the pattern from the right. The leftmost place takes all the digits that are over.
func (f numberFormat) show(number string) string {
	places := strings.Count(f.pattern, string(padDigit)) + strings.Count(f.pattern, string(optionalDigit))
	if places == 0 {
		return number
	}
	var shown strings.Builder
	for _, mark := range f.pattern {
		if mark != padDigit && mark != optionalDigit {
			shown.WriteRune(mark)
			continue
		}
		places--
		if over := len(number) - places; over > 0 {
			shown.WriteString(number[:over])
			number = number[over:]
		} else if mark == padDigit {
			shown.WriteByte('0')
		}
	}
	return trim(shown.String())
}
