package codefile

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/dibs/dibs/internal/coupon"
)

// headerSearchRows is how far down the header may be, not counting empty rows.
const headerSearchRows = 50

// role is what a heading says about its column.
type role int

const (
	noRole role = iota
	codeRole
	// valueRole holds the code only where no column is headed as one.
	valueRole
	// listRole names a list of codes. Beside other columns it may as well head a coupon's name.
	listRole
	ownerRole
	activeRole
)

var roles = map[string]role{
	"code": codeRole, "couponcode": codeRole, "vouchercode": codeRole, "promocode": codeRole,
	"discountcode": codeRole, "쿠폰번호": codeRole, "쿠폰코드": codeRole,
	"value": valueRole,
	"codes": listRole, "couponcodes": listRole, "vouchercodes": listRole, "coupon": listRole,
	"coupons": listRole, "voucher": listRole, "vouchers": listRole, "쿠폰": listRole, "코드": listRole,
	"userid": ownerRole, "recipientintegrationid": ownerRole,
	"active": activeRole,
}

// role ignores case, spaces and punctuation, and a remark in brackets after the heading.
func (c cell) role() role {
	heading, _, _ := strings.Cut(norm.NFKC.String(c.text), "(")
	if garbled(heading) {
		return noRole
	}
	return roles[strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)]
}

func (r record) columnsOf(wanted role) (columns []int) {
	for column, heading := range r.cells {
		if heading.role() == wanted {
			columns = append(columns, column)
		}
	}
	return columns
}

// headerSign ranks how surely a row is the header: a title may read "Coupon code" too.
type headerSign int

const (
	noHeading headerSign = iota
	loneListHeading
	loneCodeHeading
	valueAmongHeadings
	codeAmongHeadings
)

func (r record) headerSign() headerSign {
	has := func(wanted role) bool { return len(r.columnsOf(wanted)) > 0 }
	switch lone := r.lone(); {
	case lone && has(codeRole):
		return loneCodeHeading
	case lone && (has(valueRole) || has(listRole)):
		return loneListHeading
	case has(codeRole):
		return codeAmongHeadings
	case has(valueRole):
		return valueAmongHeadings
	}
	return noHeading
}

// findHeader returns the index of the header among the top rows. Once one is found, a row of
// data cannot take its place by having the word "code" in a cell.
func findHeader(top []record) (index int, best headerSign) {
	for i, row := range top {
		if sign := row.headerSign(); sign > best && (best == noHeading || !row.hasCodeLike()) {
			index, best = i, sign
		}
	}
	return index, best
}

func (r record) hasCodeLike() bool { return slices.ContainsFunc(r.cells, cell.codeLike) }

// codeLike is narrower than being a code, which nearly any title is once its spaces are dropped.
func (c cell) codeLike() bool {
	_, err := coupon.ParseCode(c.text)
	return err == nil && strings.ContainsAny(c.text, digits) && !strings.Contains(c.text, " ")
}

// topOf returns the rows that may hold the header. With an error, it returns those before it.
func topOf(rows records) ([]record, error) {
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
