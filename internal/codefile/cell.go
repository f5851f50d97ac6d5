package codefile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// cell is one value of a table.
type cell struct {
	text string
	// exact says that the file marks the value as text, to be taken as it stands.
	exact bool
	// damage says what a spreadsheet has done to the value. It reads on from the column's name.
	damage string
}

const (
	keepAsText = ": format the column as text, then fill it in again from the source"

	damageRounded   = "is a number that a spreadsheet has rounded" + keepAsText
	damageDecimal   = "has been saved as a decimal number" + keepAsText
	damageDate      = "has been turned into a date by a spreadsheet" + keepAsText
	damageFormula   = "is a formula without a result: paste the column as values"
	damageNotText   = "has bytes that are not text: " + nameTheEncoding
	nameTheEncoding = "save the file as UTF-8, or name its encoding, such as encoding=euc-kr or encoding=utf-16le"
)

var (
	// Without a plus or a decimal mark, as in 1E-05, the text may well be a code.
	scientific   = regexp.MustCompile(`^\d+([.,]\d+[eE][-+]?|[eE]\+)\d+$`)
	wholeDecimal = regexp.MustCompile(`^\d+[.,]0+$`)
	formulaError = regexp.MustCompile(`^#(N/A|(REF|VALUE|NUM|NULL|SPILL|DIV/0)!|NAME\?)$`)
)

// textCell drops the space around a value, and the guards that kept it from a spreadsheet.
func textCell(text string) cell {
	text, guarded := unguard(trim(text))
	return cell{text: text, exact: guarded}
}

// trim also drops the invisible characters that come with pasted text and joined files.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

func (c cell) filled() bool { return c.text != "" || c.damage != "" }

// harm says why the value cannot be the one that its author meant, or returns "".
func (c cell) harm() string {
	switch {
	case c.damage != "":
		return c.damage
	case garbled(c.text):
		return damageNotText
	case c.exact || !strings.ContainsAny(c.text, ".,+#"):
		return ""
	case scientific.MatchString(c.text):
		return damageRounded
	case wholeDecimal.MatchString(c.text):
		return damageDecimal
	case formulaError.MatchString(c.text):
		return damageFormula
	}
	return ""
}

func garbled(text string) bool {
	return strings.IndexByte(text, 0) >= 0 || strings.ContainsRune(text, utf8.RuneError)
}

func (r record) empty() bool { return !slices.ContainsFunc(r.cells, cell.filled) }

// lone reports whether the record holds a single value.
func (r record) lone() bool {
	return !slices.ContainsFunc(r.cells[r.firstFilled()+1:], cell.filled)
}

func (r record) firstFilled() int { return slices.IndexFunc(r.cells, cell.filled) }

// at returns an empty cell for a column that the record does not have.
func (r record) at(column int) cell {
	if column < 0 || column >= len(r.cells) {
		return cell{}
	}
	return r.cells[column]
}

// roundedAtComma recognises 1,23457E+15, which has been split at its decimal comma.
func (r record) roundedAtComma(column int) bool {
	return scientific.MatchString(r.at(column).text + "," + r.at(column+1).text)
}
