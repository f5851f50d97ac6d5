package codefile

import (
	"slices"
	"strings"

	"github.com/dibs/dibs/internal/coupon"
)

const (
	noColumn     = -1
	codeHeadings = "code, coupon code, voucher code, 쿠폰번호, 쿠폰코드 or value"
)

// layout says where a table keeps what.
type layout struct {
	// header is the zero record in a plain list.
	header              record
	code, owner, active int
	// delimited says that a cell too many may have pushed its neighbours into the wrong columns.
	delimited bool
	// titleLine is the first line of a plain list if it reads like a title, and otherwise 0.
	titleLine int64
}

func layoutOf(top []record) (layout, error) {
	if len(top) == 0 {
		return layout{}, errNoCodes
	}
	index, sign := findHeader(top)
	if sign == noHeading {
		return listLayout(top)
	}
	header := top[index]
	if header.lone() {
		// Taking the rows above for a title would lose codes, were this a list with COUPON in it.
		loneCode := func(row record) bool { return row.lone() && row.hasCodeLike() }
		if above := slices.IndexFunc(top[:index], loneCode); above >= 0 {
			return layout{}, badFile("seems to have a code on line %d, above the heading on line %d: "+
				"make the heading code its first line", top[above].line, header.line)
		}
		return layout{header: header, code: header.firstFilled(), owner: noColumn, active: noColumn}, nil
	}
	codes := header.columnsOf(codeRole)
	if sign == valueAmongHeadings {
		codes = header.columnsOf(valueRole)
	}
	var problems coupon.Problems
	only := func(columns []int, name string) int {
		problems.Require(len(columns) <= 1, "file", "has more than one column for "+name+": remove or rename all but one")
		return append(columns, noColumn)[0]
	}
	found := layout{
		header: header,
		code:   only(codes, "the code"),
		owner:  only(header.columnsOf(ownerRole), "the user id"),
		active: only(header.columnsOf(activeRole), "active"),
	}
	return found, problems.Err()
}

// listLayout is for a table without a header, which can only be read if it has one column.
func listLayout(top []record) (layout, error) {
	if slices.ContainsFunc(top[0].cells, func(c cell) bool { return garbled(c.text) }) {
		return layout{}, coupon.Invalid("encoding", "does not fit the file: "+nameTheEncoding)
	}
	for _, row := range top {
		if !row.lone() && !row.roundedAtComma(row.firstFilled()) {
			return layout{}, badFile("has several columns on line %d, but none is headed "+codeHeadings, row.line)
		}
		// Most user ids would pass for codes.
		if len(row.columnsOf(ownerRole)) > 0 {
			return layout{}, badFile("has a column of user ids on line %d, but none headed "+codeHeadings, row.line)
		}
	}
	list := layout{code: top[len(top)-1].firstFilled(), owner: noColumn, active: noColumn}
	// Imported by mistake, a title would be a code that anyone can guess.
	first, below := top[0].at(top[0].firstFilled()), top[1:]
	inWords := strings.ContainsFunc(first.text, func(r rune) bool { return r == ' ' || r >= 'a' })
	unlikeCode := func(row record) bool { return !row.hasCodeLike() }
	if inWords && !first.codeLike() && len(below) > 0 && !slices.ContainsFunc(below, unlikeCode) {
		list.titleLine = top[0].line
	}
	return list, nil
}
