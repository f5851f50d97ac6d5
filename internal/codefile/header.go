package codefile

import (
	"slices"
	"strings"

	"github.com/dibs/dibs/coupon"
)

// headerSearchRows is how far down the header may be, not counting empty rows.
const headerSearchRows = 50

// headerScore ranks how likely a row is to be the header. A row with a single value ranks lower, because a title
// may read "Coupon code" too.
type headerScore int

const (
	noHeading headerScore = iota
	onlyListHeading
	onlyKeyHeading
	listAmongHeadings
	keyAmongHeadings
)

func (c config) headerScore(row record) headerScore {
	var sure, likely bool
	for _, heading := range row.cells {
		meant := heading.meaning()
		mapped := slices.ContainsFunc(c.overrides, func(o override) bool { return o.use == c.key && o.matches(heading) })
		sure = sure || mapped || meant == meaning{c.key, plainHeading}
		likely = likely || meant.use == c.key
	}
	switch single := row.singleValue(); {
	case single && sure:
		return onlyKeyHeading
	case single && likely:
		return onlyListHeading
	case sure:
		return keyAmongHeadings
	case likely && !row.hasCodeLike():
		return listAmongHeadings
	}
	return noHeading
}

// findHeader returns the index and the score of the row that is most likely the header.
func (c config) findHeader(top []record) (index int, best headerScore) {
	for i, row := range top {
		if score := c.headerScore(row); score > best && (best == noHeading || !row.hasCodeLike()) && !c.insideTable(top, i) {
			index, best = i, score
		}
	}
	return index, best
}

// insideTable reports whether a row is data although it has a heading word such as "Promo Code" or "owner".
func (c config) insideTable(top []record, index int) bool {
	row := top[index]
	if row.singleValue() {
		return false
	}
	if row.hasData() && index+1 < len(top) && c.headerScore(top[index+1]) != noHeading && top[index+1].hasData() {
		return true
	}
	known := func(r record) int { return countOf(r.cells, cell.surelyHeading) }
	return slices.ContainsFunc(top[:index], func(above record) bool {
		return above.values() >= row.values() && (row.hasData() || !above.hasData() && known(above) >= known(row))
	})
}

// hasData reports whether a cell is written as a code, an id or a number, and unlike a heading.
func (r record) hasData() bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.dataLike() || c.codeLike() && c.text == strings.ToUpper(c.text) })
}

// headerOf returns the index of the header among the top rows, or -1 if the table has none.
func (c config) headerOf(top []record) (int, error) {
	index, score := c.findHeader(top)
	if score == noHeading {
		if slices.ContainsFunc(top[0].cells, func(c cell) bool { return garbled(c.text) }) {
			return 0, coupon.Invalid("encoding", wrongEncoding)
		}
		return c.otherHeader(top), nil
	}
	// Rows above the header are skipped as titles. That would lose codes in a list that has COUPON as a code, or in
	// a table that was sorted together with its header.
	header := top[index]
	keyColumn := slices.IndexFunc(header.cells, func(heading cell) bool { return c.headerScore(record{cells: []cell{heading}}) != noHeading })
	// A title or two may look like codes, but more are a list.
	listAbove := len(slices.DeleteFunc(slices.Clone(top[:index]), func(row record) bool { return !row.singleValue() || !row.hasCodeLike() })) > 2
	above := slices.IndexFunc(top[:index], func(row record) bool {
		if header.singleValue() || listAbove && row.singleValue() {
			return row.singleValue() && (row.hasCodeLike() || c.key == coupon.UserColumn && !strings.Contains(row.first().text, " "))
		}
		key := row.at(keyColumn)
		return !row.singleValue() && !isTime(key) && (key.codeLike() && !key.amountLike() || c.key == coupon.UserColumn && key.dataLike())
	})
	if above >= 0 {
		return 0, badFile("seems to have a %s on line %d, above the heading on line %d: make the line with the heading %s its first",
			c.keyName(), top[above].line, top[index].line, c.keyHeading())
	}
	return index, nil
}

const wrongEncoding = "does not fit the file: " + nameTheEncoding

// otherHeader looks for a header without a key column, so that the refusal can name the file's columns.
func (c config) otherHeader(top []record) int {
	widest := 0
	for _, row := range top {
		widest = max(widest, row.values())
	}
	// A file whose key is mapped by its letter may have no header, and then its first row must be kept.
	byLetter := slices.ContainsFunc(c.overrides, func(o override) bool { return o.use == c.key && o.byLetter() != noColumn })
	for i, row := range top {
		switch {
		case row.hasCodeLike():
			return -1
		case widest == 1:
			// Most user ids, and amounts such as 25000, would pass for codes.
			if use := row.first().meaning().use; use == coupon.UserColumn || use == coupon.AmountColumn || use == coupon.CodeColumn {
				return i
			}
			if c.key == coupon.UserColumn && i == 0 && idHeadings[row.first().headingKey()] {
				return i
			}
		case row.values() > 1 && 2*row.values() > widest:
			if byLetter && !slices.ContainsFunc(row.cells, cell.surelyHeading) || slices.ContainsFunc(row.cells, cell.dataLike) {
				return -1
			}
			return i
		}
	}
	return -1
}

// idHeadings mark the header of a list of users, but the column may hold something other than the shop's user ids.
var idHeadings = wordSet(`id, ids, uid, email, emails, email address, username, login, name, phone, 이메일, 이름, 전화번호`)

// surelyHeading is true for a known heading, except for words such as Active, which are values too.
func (c cell) surelyHeading() bool {
	_, isStatus := statusWords[normalize(c.text)]
	return c.meaning().use != "" && !isStatus
}

func (c cell) dataLike() bool {
	return allDigits(c.text) || strings.Contains(c.text, "@") || hasDigit(c.text) && evenlyGrouped(c.text)
}

// codeLike is stricter than ParseCode, which accepts nearly any title once its spaces are dropped.
func (c cell) codeLike() bool {
	_, err := coupon.ParseCode(c.text)
	return err == nil && hasDigit(c.text) && !strings.Contains(c.text, " ") ||
		c.damage == damageRounded || scientific.MatchString(c.text)
}

// keyName is the name of the key in messages.
func (c config) keyName() string {
	if c.key == coupon.UserColumn {
		return "user id"
	}
	return "code"
}

func (c config) keyHeading() string { return strings.ReplaceAll(c.keyName(), " ", "_") }

// readTop returns the rows that may hold the header. With an error, it returns those before it.
func readTop(rows records) ([]record, error) {
	var top []record
	for row, err := range rows {
		if err != nil {
			return top, err
		}
		top = append(top, record{row.line, slices.Clone(row.cells)})
		if len(top) == headerSearchRows {
			break
		}
	}
	return top, nil
}
